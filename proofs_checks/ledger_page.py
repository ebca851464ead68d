"""The manual's page on the claims: `python -m tstar.proofs_checks.ledger_page > docs/claims.md`."""

import re
import sys
from collections.abc import Collection, Iterator
from itertools import groupby

from .ledger import SIGNIFICANCE_LEVEL, Claim, Work, all_claims

_INTRODUCTION = f"""\
# Claims

What the statements of our two sources do and do not give you, and the evidence for our own results. The
main ideas of both sources stand. Where a statement fails, its entry gives the counterexample and
the form that holds, and that form is tstar's default.

`tstar check` runs every claim, and exits with 1 if a verdict is not the one recorded here. With names it
shows each step and its figures. `--json` prints the same for programs, and `--seed` reruns the simulations
with other rewards. It also runs [your own claims](own-theory.md#your-own-claims).

```sh
tstar check --list
tstar check lemma1 log-factor-bound
```

```python
from tstar.proofs_checks import all_claims

finding = all_claims()["lemma1"].run()
print(finding.verdict, [step.outcome for step in finding.steps])
```

## Reading a verdict

- **Symbolic.** Sympy checks identities, signs and limits for all values of their symbols. The entry says what
  reasoning joins them.
- **Exact.** Chosen cases are worked in rationals, certified intervals or closed forms. A counterexample
  refutes a statement. Cases that agree with a general theorem support it, and do not prove it.
- **Statistical.** A simulation, with a confidence of {1 - SIGNIFICANCE_LEVEL:.2%} for each interval,
  fixed before the run. It is never a proof, for or against.

Intervals for a probability are exact, and those for a mean are Student's. A limit as δ → 0 is simulated at
ln(1/δ) = 1e4. A check comes out "undecided" if an interval is too wide to decide, or if a premise of its
example is false.

Arms and states count from 0. A model is a tuple of means for each state. Unless an entry says otherwise,
rewards are Gaussian with σ = 1 and the first state is true. d is the divergence between two arms, kl the
Bernoulli one, and a rule's ratio is E[τ]/(T\\* ln(1/δ)). δ-PAC means an error of at most δ in every state
and context.

"Our reading" marks a statement that its source does not make explicitly, but that a reader might
take from it. Its failure is a warning to that reader, not an error of the authors. The latent paper's
experiments are checked without its patients' contexts, which are restricted data, and only in their main
findings.
"""

_TITLES: dict[str, str] = {
    Work.LATENT: "Fast Treatment Personalization with Latent Bandits in Fixed-Confidence Pure Exploration",
    Work.SLIDES: "Pure Exploration with Multiple Correct Answers",
}


def _format_markdown(text: str, names: Collection[str]) -> str:
    """Escape the mathematics, keep code as it is, and link the names of claims."""

    def format_match(match: re.Match[str]) -> str:
        if match[1] is None:
            return "\\" + match[0]
        return f"[{match[1]}](#{match[1]})" if match[1] in names else match[0]

    return re.sub(r"`([^`]*)`|[*_]", format_match, text)


def _generate_paragraphs(work: str, claims: list[Claim], names: Collection[str]) -> Iterator[str]:
    yield f"## {work if work in _TITLES else 'Our own results'}"
    if work in _TITLES:
        yield f"*{_TITLES[work]}*"
    rows = (
        f"| `{claim.name}` | {claim.qualified_location} | {claim.recorded} | {claim.evidence} |"
        for claim in claims
    )
    yield _format_markdown(
        "\n".join(["| Claim | Where | Verdict | Evidence |", "| --- " * 4 + "|", *rows]), names
    )
    for claim in claims:
        yield f"### {claim.name}"
        parts = [
            ("Statement.", claim.statement),
            (f"{claim.recorded.capitalize()}, on {claim.evidence} evidence.", claim.method),
            ("What holds.", claim.instead),
        ]
        # Lines are not wrapped, since Markdown could parse a leading sign or number as a list item.
        yield from (f"**{label}** {_format_markdown(text, names)}" for label, text in parts if text)


def render_page() -> str:
    """Return the page as Markdown."""
    claims = all_claims()
    body = [
        paragraph
        for work, work_claims in groupby(claims.values(), lambda claim: claim.work)
        for paragraph in _generate_paragraphs(work, list(work_claims), claims)
    ]
    return "\n".join([_INTRODUCTION, *(f"{paragraph}\n" for paragraph in body)])


if __name__ == "__main__":
    sys.stdout.buffer.write(render_page().encode())
