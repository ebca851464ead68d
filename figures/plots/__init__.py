"""One public function for each kind of figure. Each computes a result and draws nothing."""
