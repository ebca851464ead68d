from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bounds import Bandit, LatentModel, MinimumThreshold, Oracle, characteristic_time
from ...ledger import Step, Work, claim, statement, support
from ...verifier import CertificateError, verify


def _are_optimal(oracle: Oracle, weights: np.ndarray) -> bool:
    try:
        verify(oracle, replace(oracle.certificate, weights=weights))
    except CertificateError:
        return False
    return True


@claim(
    Work.SLIDES,
    "part 4, the theorem on continuity",
    says="""With one correct answer, the set of oracle weights is convex, and is upper hemicontinuous in the
    means: a limit of oracle weights is optimal at the limit of the means.""",
    evidence="exact",
    method="""At a tie between two low arms, and at one between two arms of a latent model, the verifier
    accepts the weights from just either side and mixtures of them. These are cases of the theorem, not a
    proof of it.""",
)
def check(seed: int) -> Iterator[Step]:
    def solve_low_arms(perturbation: float) -> Oracle:
        return characteristic_time(Bandit([-1 - perturbation, -1, 1]), MinimumThreshold(0))

    def solve_latent(perturbation: float) -> Oracle:
        return characteristic_time(LatentModel([[1, 0, 0], [-perturbation, 1, 0]]).instance(0))

    for name, solve in [("low arms", solve_low_arms), ("latent arms", solve_latent)]:
        tie = solve(0)
        left = solve(-1e-6).weights
        right = solve(1e-6).weights
        yield support((left != right).any(), f"{name}: the two sides have weights {left} and {right}")
        yield statement(_are_optimal(tie, left) and _are_optimal(tie, right), "both are optimal at the tie")
        mixtures = [share * left + (1 - share) * right for share in (0.125, 0.5, 0.75)]
        yield statement(
            all(_are_optimal(tie, mixture) for mixture in mixtures), "so are three mixtures of them"
        )
        yield support(not _are_optimal(tie, np.ones(3)), "uniform weights are not")
