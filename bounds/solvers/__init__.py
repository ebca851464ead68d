"""Numerical routines that are independent of models: LPs, root finding, projections."""
