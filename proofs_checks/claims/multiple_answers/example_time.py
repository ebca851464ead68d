from collections.abc import Iterator

from sympy import log

from ....bounds import characteristic_time
from ...evidence.example_models import SLIDES_BANDIT
from ...ledger import Step, Work, claim, statement
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 3, the example",
    says="""The best of the Bernoulli arms (0, 0.1, 0.2, 0.3, 0.4) has T* = 200.4, and ln(1/δ) = 3.0 at δ =
    0.05.""",
    evidence="exact",
    method="Both ends of a verified interval around T* round to the printed figure.",
)
def check(seed: int) -> Iterator[Step]:
    low, high = map(float, verify(characteristic_time(SLIDES_BANDIT)).interval)
    yield statement(
        round(low, 1) == round(high, 1) == 200.4, f"T* lies in [{low!r}, {high!r}], which rounds to 200.4"
    )
    yield statement(round(float(log(20)), 1) == 3.0, f"ln 20 = {log(20).n(5)} rounds to 3.0")
