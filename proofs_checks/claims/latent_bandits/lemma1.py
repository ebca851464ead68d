from collections.abc import Iterator

from sympy import Rational, log

from ...evidence.reference_procedures import compute_midpoint_error
from ...evidence.symbolic import compute_kl
from ...ledger import FAILS, Step, Work, claim, statement, support


@claim(
    Work.LATENT,
    "section 3, Lemma 1",
    says="""For a δ-PAC algorithm, a state s, a context x and an alternative s′, the evidence Σₐ E[Nₐ] d(μₐ,ₛ,
    μₐ,ₛ′) plus the context's log-likelihood ratio ρ(x; s, s′) is at least kl(δ, 1 − δ).""",
    evidence="exact",
    verdict=FAILS,
    method="""Take the states (2, 0) and (0, 2), a context that is three times likelier in the second, and δ =
    0.16. One pull of arm 0, compared with 1, is δ-PAC, and gathers less evidence than the lemma asks of it in
    the first state.""",
    instead="""The lemma without ρ (see `change-of-measure`). Equation 13 conditions on x under both states,
    so the context cancels from the likelihood ratio. ρ does enter under the weaker promises of
    `average-promise` and `posterior-promise`.""",
)
def check(seed: int) -> Iterator[Step]:
    delta = Rational(16, 100)
    gap = 2
    rho = -log(3)
    error = compute_midpoint_error(gap)
    evidence = Rational(gap**2, 2)
    required_evidence = compute_kl(delta, 1 - delta)
    yield support(
        error <= delta, f"one pull errs with probability {error.n(4)} ≤ δ in each state and context"
    )
    yield statement(
        evidence + rho >= required_evidence,
        f"evidence + ρ = {(evidence + rho).n(4)} ≥ kl = {required_evidence.n(4)}",
    )
    yield support(evidence >= required_evidence, f"without ρ, evidence = {evidence} ≥ kl")
