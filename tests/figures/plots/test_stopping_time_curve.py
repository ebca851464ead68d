"""The arguments of `curve`."""

import numpy as np
import pytest
from figure_helpers import ADCB

from tstar.bounds import Bandit, Gaussian
from tstar.figures import Mean, curve


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (ADCB, {"delta": 0.95}, "not the confidence"),
        (ADCB, {"delta": 0.1, "bounds": "upper"}, "bound is 'upper'"),
        (ADCB, {"delta": 0.1, "bounds": ()}, "at least one bound or rule"),
        (ADCB, {"delta": 0.1, "values": [1]}, "values needs over"),
        (ADCB, {"delta": 0.1, "over": "sigma"}, "values must list"),
        (ADCB, {"delta": 0.1, "over": "gamma", "values": [1]}, "over is 'gamma'"),
        (ADCB, {"delta": [0.1, 0.2], "over": "sigma", "values": [1]}, "one δ"),
        (ADCB, {"delta": 0.1, "over": "sigma", "values": [1, np.nan]}, r"values\[1\] is NaN"),
        (ADCB, {"delta": 0.1, "over": "sigma", "values": [0, 1]}, "must be positive"),
        (ADCB, {"delta": 0.1, "over": "threshold", "values": [1]}, "has no threshold"),
        (ADCB, {"delta": 0.1, "over": Mean(0), "values": [1]}, "name the state"),
        (Bandit([1, 0], Gaussian([1, 2])), {"delta": 0.1, "over": "sigma", "values": [1]}, "for each arm"),
        (Bandit([1, 0]), {"delta": 0.1, "bounds": "proposition1"}, "latent model"),
        (lambda x: [x, 0], {"delta": 0.1, "values": [1]}, "expected a Bandit"),
    ],
)
def test_bad_input_is_refused_by_name(model, options, message):
    with pytest.raises(ValueError, match=message):
        curve(model, **options)
