"""Bounds and simulations along a sweep."""
