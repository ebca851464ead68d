"""Compiled building blocks that several sampling rules share."""
