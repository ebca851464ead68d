from collections.abc import Iterator

from ....bounds import characteristic_time, lower_bound
from ...evidence.example_models import TWO_ANSWER_MODEL
from ...evidence.reference_procedures import compute_sign_error
from ...evidence.symbolic import compute_kl
from ...ledger import FAILS, Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.SLIDES,
    "part 5, the lower bound",
    says="""With several correct answers, E[τ] ≥ T* kl(δ, 1 − δ), as with one. The slides rightly claim only
    the limit. We list this reading because it is the natural one to plot.""",
    evidence="exact",
    verdict=FAILS,
    printed=False,
    method="""Take (0, 0.1), (−1, 0.1) and (1, 0.1) with ε = 0.5. Both arms are correct in the first state, so
    it does no harm there that the sign of three pulls of arm 0 is a fair coin flip.""",
    instead="""The largest of `likeliest-answer-bound`, `martingale-bound` and `answer-program-bound`, which
    is what `lower_bound` returns when several answers are correct.""",
)
def check(seed: int) -> Iterator[Step]:
    instance = TWO_ANSWER_MODEL.instance(0)
    pulls = 3
    delta = compute_sign_error(pulls)
    time = verify(characteristic_time(instance)).interval[0]
    printed_value = time * compute_kl(delta, 1 - delta).n(30)
    yield statement(
        printed_value <= pulls,
        f"at δ = {delta.n(3)}, T* kl = {printed_value.n(3)} is at most the {pulls} pulls taken",
    )
    corrected_bound = lower_bound(instance, delta=float(delta)).value
    yield support(corrected_bound <= pulls, f"`lower_bound` gives {corrected_bound:.3g} ≤ {pulls}")
