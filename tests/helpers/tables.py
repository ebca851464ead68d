"""A small table of means, and a loader for tables given as text."""

import pandas as pd

from tstar.bounds import load

MEANS = [[2.5, 1.0, -0.1], [1.0, 2.25, 1 / 3], [0.0, 1.5, 3e-7]]
ARMS, STATES = ("placebo", "low dose", "Größe"), ("mild", "modéré", "très sévère")
FRAME = pd.DataFrame(MEANS, index=list(STATES), columns=list(ARMS))


def load_text(directory, text, **options):
    (directory / "table.csv").write_text(text, "utf-8", newline="")
    return load(directory / "table.csv", **options)
