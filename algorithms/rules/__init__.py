"""Sampling rules, one per module."""
