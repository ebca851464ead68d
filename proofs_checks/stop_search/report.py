"""What `assert_valid_stop` returns or raises."""

from dataclasses import dataclass

from ...algorithms import Rule
from ...bounds.models.base import Instance


@dataclass(frozen=True, eq=False)
class StopTrial:
    """Runs of the stop on one instance under one sampling rule.

    Attributes
    ----------
    instance : Bandit, LinearBandit or LatentInstance
        The true instance.
    rule : Rule
        The sampling rule.
    max_steps : int
        The horizon. A run that reaches it is not an error.
    seed : int
        The seed of the runs. The trials in `StopSearch.confirmed` may add runs with further seeds.
    run_count, error_count, censored_count : int
        The number of runs, of wrong answers, and of runs that reached the horizon.
    """

    instance: Instance
    rule: Rule
    max_steps: int
    seed: int
    run_count: int
    error_count: int
    censored_count: int

    @property
    def error_rate(self) -> float:
        """The fraction of the runs that stopped with a wrong answer."""
        return self.error_count / self.run_count

    def __str__(self) -> str:
        return (
            f"{self.error_count:,} of {self.run_count:,} runs erred ({self.error_rate:.3g}) by step "
            f"{self.max_steps:,.6g} on {self.instance} under {self.rule}; "
            f"{self.censored_count:,} had not stopped"
        )


class InvalidStop(AssertionError):
    """A stopping rule errs more often than δ.

    Parameters
    ----------
    message : str
        The description of the counterexample.
    counterexample : StopTrial
        The runs that show it.

    Attributes
    ----------
    counterexample : StopTrial
        The runs that show it.
    """

    def __init__(self, message: str, counterexample: StopTrial) -> None:
        super().__init__(message, counterexample)  # Both are needed to unpickle it.
        self.counterexample = counterexample

    def __str__(self) -> str:
        return self.args[0]


@dataclass(frozen=True, eq=False)
class StopSearch:
    """A search that found no counterexample. Printing it describes what was searched.

    Attributes
    ----------
    screened : tuple of StopTrial
        The search's runs on every pair of an instance and a sampling rule.
    confirmed : tuple of StopTrial
        The independent runs on the worst pairs. Each rules out an error of 1.25δ within its horizon.
    extrapolated : StopTrial or None
        For a GLR threshold on Gaussian arms, the runs at a tie that skip to very long horizons.
    """

    screened: tuple[StopTrial, ...]
    confirmed: tuple[StopTrial, ...]
    extrapolated: StopTrial | None

    def __repr__(self) -> str:
        instance_count = len({id(trial.instance) for trial in self.screened})
        lines = [
            f"No counterexample among {instance_count} instances and {len(self.screened) // instance_count} "
            "sampling rules. This is not a proof. The cases that were tested further:",
            *(f"- {trial}" for trial in self.confirmed),
        ]
        if trial := self.extrapolated:
            lines.append(f"- at geometrically spaced times only, {trial}")
        return "\n".join(lines)
