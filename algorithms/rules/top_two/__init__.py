"""Top-two rules for the best arm: one kernel of a leader, a challenger and a share."""
