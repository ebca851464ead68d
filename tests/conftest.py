"""`TSTAR_SEED=7 pytest` tries another seed, and `TSTAR_PROFILE=long pytest` many more models."""

import os

import pytest
from environment import LONG, SEED
from hypothesis import HealthCheck, settings

# Otherwise the state of the cache would decide whether a test runs compiled code.
os.environ["TSTAR_INTERPRET_SECONDS"] = "0"
os.environ["TSTAR_INLINE_SECONDS"] = "inf"

# The first example of a test may wait for the compiler, so there is no deadline.
settings.register_profile(
    "tstar",
    deadline=None,
    database=None,
    derandomize=False,  # Hypothesis turns this on in CI, where it would override the seed.
    max_examples=1000 if LONG else 50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("tstar")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.getoption("hypothesis_seed") is None:
        config.option.hypothesis_seed = str(SEED)


@pytest.fixture(scope="session")
def seed():
    return SEED
