"""The experiments of Degenne and Koolen."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tstar.figures.experiments import EXPERIMENTS, reproduce


def test_the_slides_exact_experiments_have_their_known_values(tmp_path):
    result = reproduce(tmp_path, ["bernoulli", "threshold-weights", "oracle-answers"], formats=())
    weights = result["bernoulli"].results[0].lines[0].values
    assert_allclose(weights, [0.010, 0.023, 0.061, 0.456, 0.450], atol=5e-4)
    (jump,) = result["threshold-weights"].results
    assert_allclose(jump["Arm 0"].values, np.where(jump.x == -1, np.nan, jump.x < -1))
    low = result["oracle-answers"].results[-1]
    x, y = np.meshgrid(low.x, low.y)
    expected = np.where(np.minimum(x, y) > 0, "none", np.where(x <= y, "arm 0", "arm 1"))
    assert (np.array(low.answer_names)[low.answer.astype(int)] == expected).all()


def test_teflon_stays_above_the_bound_and_sticky_reaches_it(seed):
    ratio, histogram, _ = EXPERIMENTS["teflon"].run({"runs": 25, "seed": seed}).results
    assert ratio["Teflon"].values[-1] > 1.08
    assert ratio["Sticky"].values[-1] == pytest.approx(1, abs=0.03)
    assert_allclose([line.values.sum() for line in histogram.lines], 1)
