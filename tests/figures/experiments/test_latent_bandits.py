"""The experiments of Mwai, Carlsson and Johansson."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tstar.figures.experiments import EXPERIMENTS


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name.startswith(("figure", "wrong"))])
def test_the_latent_papers_experiments_label_the_synthetic_contexts(name, seed):
    experiment = EXPERIMENTS[name]
    outcome = experiment.run({"runs": 30, "seed": seed})
    for stem, result in zip(experiment.stems, outcome.results, strict=True):
        assert (
            ("stand-in" in result.title)
            == stem.endswith("contextual")
            == ("context" in result.provenance.model)
        )
        assert result.columns().get("title", "") == result.title
    assert "nan" not in " ".join(outcome.notes).split()


def test_figure_3d_has_the_means_of_an_independent_simulation(seed):
    result = EXPERIMENTS["figure-3d"].run({"runs": 2000, "seed": seed}).results[0]
    # At σ = 5 and σ = 10, from 18,000 runs of a separate implementation, and good to about 2%.
    reference = {
        "LLPT": [6.74, 20.4],
        "Divergence Explorer": [4.91, 15.5],
        "TTTS-Latent": [12.9, 48.3],
        "Greedy": [15.0, 58.6],
    }
    for label, means in reference.items():
        line = result[label]
        assert (abs(line.values[2:4] - means) < 0.02 * np.array(means) + 4.5 * line.standard_error[2:4]).all()
    assert_allclose(result["Proposition 1"].values[2:4], [2.63, 10.5], rtol=5e-3)
