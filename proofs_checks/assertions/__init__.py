"""Statistical tests of an algorithm, for use in users' own test suites.

Each has three outcomes. It fails if the runs contradict the property at the rate `false_alarm`, which all the
states, δs and interim analyses of one call share. It passes if the runs rule out a stated violation with 99%
confidence. Otherwise it raises `Inconclusive`.
"""

from .sequential import Inconclusive

__all__ = ["Inconclusive"]
