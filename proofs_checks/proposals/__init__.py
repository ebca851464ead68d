"""The proposals of `estimate_error`, and the weights of the runs that are drawn from them."""
