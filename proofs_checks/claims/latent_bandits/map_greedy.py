from collections.abc import Iterator

from ....algorithms import Greedy, PosteriorStop, simulate
from ....bounds import LatentModel
from ...evidence.estimates import estimate_probability
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 6.1, the Greedy Explorer",
    says="""The Greedy Explorer, described both as pulling the best arm of a sampled state and as pulling that
    of the MAP state, is a baseline that stops under either reading.""",
    evidence="exact",
    verdict=FAILS,
    printed=False,
    method="""On (1, 0) and (1, 2) with a prior of (0.6, 0.4), the MAP state's best arm has the same
    distribution in both states. The posterior never moves, so the MAP rule never stops. A simulation of each
    rule confirms it.""",
    instead="The sampled state, which is `Greedy`'s default.",
)
def check(seed: int) -> Iterator[Step]:
    model = LatentModel([[1, 0], [1, 2]], prior=[0.6, 0.4])
    instance = model.instance(0)
    arm = model.means[model.prior.argmax()].argmax()
    yield support(model.prior.max() < 0.95, "the prior alone does not stop at δ = 0.05")
    yield statement(
        model.means[0, arm] != model.means[1, arm], f"the MAP rule's arm, {arm}, can move the posterior"
    )
    options = {"stop": PosteriorStop(), "delta": 0.05, "runs": 300, "seed": seed, "max_steps": 1000}
    map_censoring, sampled_censoring = (
        estimate_probability(simulate(instance, None, Greedy(state), **options).censored)
        for state in ("map", "sampled")
    )
    yield support(
        sampled_censoring.is_below(map_censoring),
        f"the probability of running 1000 pulls is {map_censoring} with MAP "
        f"and {sampled_censoring} when sampled",
    )
