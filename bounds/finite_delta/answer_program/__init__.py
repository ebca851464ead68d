"""The convex program over expected pulls and the probabilities of several correct answers.

docs/mathematics.md has the proof. The solvers only propose multipliers, and `dual` turns those into a bound.
"""
