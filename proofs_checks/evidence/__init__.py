"""The tools that the claims' checks use: sympy, simulation, and exactly solved procedures."""
