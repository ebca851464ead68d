"""Mathematical statements, each with a check that computes its verdict."""

import inspect
import runpy
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from ..bounds.validation import validate_choice, validate_integer
from .discovery import import_submodules

type Verdict = Literal["holds", "fails as stated", "undecided"]
type Evidence = Literal["symbolic", "exact", "statistical"]

HOLDS: Verdict = "holds"
FAILS: Verdict = "fails as stated"
UNDECIDED: Verdict = "undecided"
SIGNIFICANCE_LEVEL = 1e-4  # of each statistical interval, fixed before any run

_created_claims: ContextVar[list[Claim]] = ContextVar("created_claims")


class Work(StrEnum):
    """The sources of the built-in claims, each of which is the function `check` of a file under `claims/`."""

    LATENT = "Mwai, Carlsson and Johansson (2023)"
    SLIDES = "Degenne and Koolen's slides (2019)"
    TSTAR = "tstar"


@dataclass(frozen=True)
class Step:
    """One proposition that a check evaluated.

    Attributes
    ----------
    outcome : bool or None
        Whether it is true, or None if the confidence interval is too wide to decide.
    text : str
        The proposition, with the computed values.
    role : {"statement", "support"}
        Whether the claim asserts it, or it is a premise.
    """

    outcome: bool | None
    text: str
    role: Literal["statement", "support"]

    def __post_init__(self) -> None:
        # The truth value of a number, a formula or a string is not the outcome of a comparison.
        if self.outcome is not None and (
            isinstance(self.outcome, str) or str(self.outcome) not in ("True", "False")
        ):
            raise ValueError(f"outcome must be True, False or None, but is {self.outcome!r}")
        object.__setattr__(self, "outcome", None if self.outcome is None else bool(self.outcome))
        object.__setattr__(self, "text", str(self.text))

    def __repr__(self) -> str:
        # ASCII escapes let the repr print in any encoding.
        return f"Step(outcome={self.outcome}, text={self.text!a}, role={self.role!r})"


def statement(outcome: Any, text: str) -> Step:
    """Record a proposition that the claim itself asserts. If it is false, the claim fails.

    Parameters
    ----------
    outcome : bool or None
        Its truth value from Python, numpy or sympy, or None if that is undecided.
    text : str
        The proposition, with the computed values.

    Returns
    -------
    Step
    """
    return Step(outcome, text, "statement")


def support(outcome: Any, text: str) -> Step:
    """Record a premise, or a test of the form that holds. Unless it is true, the verdict is undecided.

    Parameters
    ----------
    outcome, text
        As in `statement`.

    Returns
    -------
    Step
    """
    return Step(outcome, text, "support")


type Check = Callable[[int], Iterable[Step]]


@dataclass(frozen=True)
class Claim:
    """A mathematical statement, with a check that computes its verdict.

    Attributes
    ----------
    name : str
        The name that `tstar check` takes.
    work : str
        The paper or other source.
    location : str
        The section of the source.
    statement : str
        What is claimed.
    evidence : {"symbolic", "exact", "statistical"}
        The kind of check.
    recorded : {"holds", "fails as stated", "undecided"}
        The expected verdict.
    method : str
        What the check does, and what it does not show.
    instead : str or None
        For a claim that fails, the form that holds.
    check : callable
        A function of the seed that yields the steps.
    printed : bool
        False for a natural reading of the source, which the source does not itself assert.
    """

    name: str
    work: str
    location: str
    statement: str
    evidence: Evidence
    recorded: Verdict
    method: str
    instead: str | None
    check: Check
    printed: bool = True

    @property
    def qualified_location(self) -> str:
        """The location, marked if the statement is our reading of it."""
        return self.location if self.printed else f"{self.location} (our reading)"

    @property
    def source(self) -> str:
        """The work and the location in it."""
        return ", ".join(filter(None, [self.work, self.qualified_location]))

    def run(self, seed: int = 0) -> Finding:
        """Run the check.

        Parameters
        ----------
        seed : int
            The seed of the check's simulations, if it has any.

        Returns
        -------
        Finding
        """
        result = self.check(validate_integer("seed", seed, 0))
        steps = tuple(result) if isinstance(result, Iterable) else (result,)
        if isinstance(result, Step) or not all(isinstance(step, Step) for step in steps):
            raise ValueError(f"{self.name} must yield statement(...) or support(...), but gave {steps!r}")
        return Finding(self, steps)

    def __repr__(self) -> str:
        return f"Claim(name={self.name!r}, recorded={self.recorded!r}, evidence={self.evidence!r})"


@dataclass(frozen=True)
class Finding:
    """The result of running a claim's check.

    Attributes
    ----------
    claim : Claim
        The claim that was checked.
    steps : tuple of Step
        The propositions that the check evaluated.
    """

    claim: Claim
    steps: tuple[Step, ...]

    @property
    def verdict(self) -> Verdict:
        """The computed verdict. It is undecided unless every premise is true."""
        if not all(step.outcome for step in self.steps if step.role == "support"):
            return UNDECIDED
        outcomes = {step.outcome for step in self.steps if step.role == "statement"}
        if False in outcomes:
            return FAILS
        return HOLDS if outcomes == {True} else UNDECIDED

    @property
    def as_recorded(self) -> bool:
        """Whether the computed verdict equals the recorded one."""
        return self.verdict == self.claim.recorded


def claim(
    work: str = "",
    location: str = "",
    *,
    says: str,
    evidence: Evidence,
    verdict: Verdict = HOLDS,
    method: str = "",
    instead: str = "",
    printed: bool = True,
) -> Callable[[Check], Claim]:
    """Return a decorator that turns a function of the seed, which yields steps, into a `Claim`.

    The claim is named after the function, with hyphens for underscores. A function called `check` gives
    the name of its file.

    Parameters
    ----------
    work, location, evidence, method, instead, printed
        As the attributes of `Claim`. Line breaks in the texts become spaces.
    says : str
        The claim's `statement`.
    verdict : {"holds", "fails as stated", "undecided"}, default "holds"
        The claim's `recorded` verdict.

    Returns
    -------
    callable
    """
    validate_choice("evidence", evidence, ("symbolic", "exact", "statistical"))
    validate_choice("verdict", verdict, (HOLDS, FAILS, UNDECIDED))

    def create_claim(check: Check) -> Claim:
        if not inspect.signature(check).parameters:
            raise ValueError(f"{check.__name__} must take one parameter, the seed")
        name = Path(inspect.getfile(check)).stem if check.__name__ == "check" else check.__name__
        created = Claim(
            name=name.replace("_", "-"),
            work=work,
            location=location,
            statement=" ".join(says.split()),
            evidence=evidence,
            recorded=verdict,
            method=" ".join(method.split()),
            instead=" ".join(instead.split()) or None,
            check=check,
            printed=printed,
        )
        _created_claims.get([]).append(created)
        return created

    return create_claim


def load_claims(path: Path) -> list[Claim]:
    """Execute a Python file, and return the claims that it defines, in order and without imported ones."""
    # The file's namespace would lack a claim whose function name is reused.
    claims: list[Claim] = []
    with _created_claims.set(claims):
        module_name = runpy.run_path(str(path))["__name__"]
    return [entry for entry in claims if entry.check.__module__ == module_name]


def all_claims() -> dict[str, Claim]:
    """Load every built-in claim.

    Returns
    -------
    dict of str to Claim
        The claims by name, in the order of their sources and locations.
    """
    claims: list[Claim] = [module.check for module in import_submodules(f"{__package__}.claims")]
    claims.sort(
        key=lambda entry: (
            list(Work).index(Work(entry.work)),
            entry.location.startswith("appendix"),
            entry.location,
        )
    )
    return {entry.name: entry for entry in claims}
