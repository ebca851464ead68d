"""The characteristic time T*: the entry point, its result and the solvers."""
