"""`tstar bound --optimal`: the bracket on the least expected stopping time at each δ."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .output import format_lower_bound, print_line, print_table

if TYPE_CHECKING:
    from ..algorithms import OptimalStrategy
    from ..bounds.models.base import Subject
    from ..bounds.report import Entry


def compute_optima(
    model: Subject,
    deltas: Mapping[str, Sequence[float]],
    effort: Mapping[str, Any],
    verify: Callable[[OptimalStrategy], object] | None,
) -> list[Entry]:
    """Return an entry for each δ. `effort` has keyword arguments of `compute_optimal_strategy`."""
    from ..algorithms import compute_optimal_strategy
    from ..bounds import LatentModel

    if not isinstance(model, LatentModel):
        raise ValueError("--optimal needs a latent model, with a row of means for each state")
    ((keyword, values),) = deltas.items()
    entries = []
    for value in values:
        strategy = compute_optimal_strategy(model, progress=True, **{keyword: value, **effort})
        if verify:
            verify(strategy)
        fields = "lower_bound", "mean_stopping_time", "standard_error", "gap", "error_rates", "error_limits"
        entry = {keyword: value} | {name: getattr(strategy, name) for name in fields}
        entries.append(entry | {"proven": strategy.proven, "verified": verify is not None})
    return entries


def print_optima(entries: list[Entry]) -> None:
    """Print the entries of `compute_optima` as a table."""
    keyword = next(iter(entries[0]))
    rows = [
        [
            repr(entry[keyword]),
            format_lower_bound(entry["lower_bound"]),
            f"{entry['mean_stopping_time']:.4g} ± {entry['standard_error']:.2g}",
            f"{entry['gap']:.1%}",
            f"{entry['error_limits'].max():.4g}",
        ]
        for entry in entries
    ]
    header = ["δ" if keyword == "delta" else "ln δ", "lower bound", "strategy", "gap", "error at most"]
    print()
    print_table(header, rows, "The least E[τ] over the population")
    print_line("The strategy's error is calibrated by simulation, at 99% confidence. It is not proven.")
    if entries[0]["verified"]:
        print_line("The lower bound's certificate was verified, in floating point with a rounding margin.")
