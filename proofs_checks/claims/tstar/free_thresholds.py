from collections.abc import Iterator

from ....algorithms import GLRStop
from ....bounds import Bernoulli, Gaussian
from ...evidence.estimates import estimate_error_rate, simulate_near_tie
from ...ledger import Step, Work, claim, statement, support


@claim(
    Work.TSTAR,
    "stopping rules",
    says="""With free means, `GLRStop` errs with probability at most δ under each threshold that it calls
    proven: "bernoulli" (Garivier and Kaufmann, 2016), and "gaussian" and "mixture" (Kaufmann and Koolen,
    2021).""",
    evidence="statistical",
    method="""The proofs are those authors'. Our code is simulated for 500 pulls on two arms that are almost
    tied, where every crossing of the threshold is wrong half of the time. The threshold ln(1/δ) alone fails
    this test.""",
)
def check(seed: int) -> Iterator[Step]:
    for name in ("bernoulli", "gaussian", "mixture", "bare"):
        study = simulate_near_tie(Bernoulli() if name == "bernoulli" else Gaussian(), GLRStop(name), seed)
        error_rate = estimate_error_rate(study)
        if study.proven:
            yield statement(error_rate.is_below(0.1), f"{name}: the error, {error_rate}, is at most δ = 0.1")
        else:
            yield support(
                error_rate.is_above(0.1), f"{name}, which is not proven: the error, {error_rate}, is above δ"
            )
