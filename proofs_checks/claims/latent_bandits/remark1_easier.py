from collections.abc import Iterator

from ....bounds import lower_bound, proposition1
from ...evidence.example_models import CONTEXT_MODEL
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 3, Remark 1",
    says="The context makes the problem easier: with ρ, the LP's value is no higher than without it.",
    evidence="exact",
    verdict=FAILS,
    method="""The LP is solved with and without ρ, with certified intervals, for a context that points to the
    true state and for one that points away from it. The remark describes the first. The second raises the
    value.""",
    instead="""The context helps on average over contexts, for an algorithm whose error is also only bounded
    on that average (see `average-promise`). A δ-PAC algorithm has the same bound with the context as
    without.""",
)
def check(seed: int) -> Iterator[Step]:
    model = CONTEXT_MODEL
    low, high = proposition1(model.instance(0), 0.05, rho=False).interval
    for context, rho in enumerate(["−ln 3", "ln 3"]):
        solution = proposition1(model.instance(0, context), 0.05, rho=True)
        is_lower = True if solution.interval[1] <= low else False if solution.interval[0] > high else None
        yield statement(
            is_lower, f"with ρ = {rho} the value is {solution.value:.4g} ≤ {high:.4g}, the value without"
        )
    average = lower_bound(model.instance(0), delta=0.05, promise="average").value
    yield support(average < low, f"under the average promise the bound falls to {average:.4g}")
