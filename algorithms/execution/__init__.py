"""Dividing a study into blocks, and running them in parallel or from a cache."""
