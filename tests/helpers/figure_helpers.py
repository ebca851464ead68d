"""Models for the tests of figures, and functions that read matplotlib's artists."""

import numpy as np
from matplotlib.figure import Figure

from tstar.algorithms import LLPT
from tstar.bounds import LatentModel, load

ADCB = load("adcb")
INSTANCE = ADCB.instance("s0")
DELTAS = np.array([0.2, 0.01, 1e-6])
SIMULATION = {"rules": LLPT(), "runs": 12}
# One pull of either arm has divergence 2, so T* = 1/2 in both states.
TWO_STATES = LatentModel([[2, 0], [0, 2]], prior=[0.3, 0.7], context=[[0.25, 0.75], [0.75, 0.25]])


def compute_kl(delta):
    return (1 - 2 * delta) * np.log((1 - delta) / delta)


def draw_result(result, **options):
    ax = Figure().add_subplot()
    assert result.plot(ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def find_artist(ax, label):
    return dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))[label]


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_marker_points(ax, marker):
    return [point for line in ax.lines if line.get_marker() == marker for point in line.get_xydata().tolist()]
