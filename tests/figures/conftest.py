"""Fixtures for the tests of figures."""

import pytest

from tstar.bounds import Bandit
from tstar.figures import Mean, curve


@pytest.fixture(scope="session")
def tie_curve():
    return curve(Bandit([1, 0]), over=Mean(1), values=[0, 1, 1 / 3], delta=0.05)
