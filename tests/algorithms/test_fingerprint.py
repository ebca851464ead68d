"""A fingerprint depends on the problem, and not on how it was written."""

from dataclasses import dataclass

import numpy as np

from tstar.algorithms.fingerprint import compute_fingerprint
from tstar.bounds import (
    Bandit,
    BestArm,
    Bounded,
    Gaussian,
    GaussianUnknownVariance,
    LatentModel,
    LinearBandit,
    TopM,
)

MEANS = [[1, 0], [0, 1]]


def test_different_problems_have_different_fingerprints():
    model = LatentModel(MEANS, context=[[0.9, 0.1], [0.5, 0.5]])
    subjects = [
        *(Bandit([1, 0], family) for family in (Gaussian(), Gaussian([1, 2]), GaussianUnknownVariance())),
        *(
            Bandit.from_distributions([0, 1, 2], [row, [1, 0, 0]], Bounded(0, 2))
            for row in ([0, 1, 0], [0.5, 0, 0.5])
        ),
        *(LinearBandit(MEANS, [1, 0], items=items) for items in (None, [[1, 0], [1, 1]])),
        *(LatentModel(MEANS, Gaussian([[1, 1], [1, sigma]])) for sigma in (2, 3)),
        LatentModel(MEANS),
        LatentModel(MEANS, prior=[0.9, 0.1]),
        model,
        *model.instances(),
    ]
    queries = [BestArm(), BestArm(0.1), BestArm(minimize=True), TopM(1)]
    fingerprints = {compute_fingerprint(subject, query) for subject in subjects for query in queries}
    assert len(fingerprints) == len(subjects) * len(queries)


def test_names_number_types_and_a_new_option_do_not_change_a_fingerprint():
    @dataclass
    class BestArm:
        epsilon: float = 0.0
        new_option: bool = False

    bandit = Bandit([1, 0], Gaussian(2))
    renamed = Bandit(np.array([1.0, 0.0]), Gaussian(2.0), arms=["drug", "placebo"])
    assert compute_fingerprint(renamed, BestArm()) == compute_fingerprint(bandit, bandit.query)
