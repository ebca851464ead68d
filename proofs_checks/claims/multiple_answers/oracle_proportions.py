from collections.abc import Iterator

from ....bounds import characteristic_time
from ...evidence.example_models import SLIDES_BANDIT
from ...ledger import Step, Work, claim, statement
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 3, the oracle weights",
    says="An algorithm that reaches the bound must pull the arms in the oracle's proportions.",
    evidence="exact",
    method="""On the slides' example, the best arm's share is held two points below and above its oracle
    weight, with the other arms left free. The verified time is then above T*. This is a case of the
    statement, not a proof of it.""",
)
def check(seed: int) -> Iterator[Step]:
    bandit = SLIDES_BANDIT
    oracle = characteristic_time(bandit)
    high = verify(oracle).interval[1]
    for share in oracle.weights[oracle.answer] + [-0.02, 0.02]:
        low = verify(characteristic_time(bandit, share=share)).interval[0]
        yield statement(low > high, f"with a share of {share:.3f} the time is {low:.5g} > T* = {high:.5g}")
