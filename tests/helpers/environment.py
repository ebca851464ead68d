"""Paths, and the environment variables that select the seed and the profile."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA_DIRECTORY = ROOT / "tests" / "data"
SEED = int(os.environ.get("TSTAR_SEED", "0"))
LONG = os.environ.get("TSTAR_PROFILE") == "long"
