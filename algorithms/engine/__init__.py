"""The compiled loop, and what it needs to run one strategy."""
