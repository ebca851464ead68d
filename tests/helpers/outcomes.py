"""The outcomes and the costs of repeated statistical assertions."""

from collections import Counter

from environment import SEED

from tstar.algorithms import simulate
from tstar.proofs_checks import Inconclusive


def list_seeds(seed_count):
    return range(SEED * seed_count, (SEED + 1) * seed_count)


def count_outcomes(call_assertion, seeds):
    outcomes = Counter()
    for seed in seeds:
        try:
            call_assertion(seed)
            outcomes["pass"] += 1
        except Inconclusive:
            outcomes["inconclusive"] += 1
        except AssertionError:
            outcomes["fail"] += 1
    return outcomes


def record_run_counts(monkeypatch, module="assertions.run_samples"):
    """Return a dictionary that receives the run count of each simulation, by its seed."""
    run_counts = {}

    def simulate_and_record(*arguments, **options):
        study = simulate(*arguments, **options)
        assert study.seed not in run_counts
        run_counts[study.seed] = study.run_count
        return study

    monkeypatch.setattr(f"tstar.proofs_checks.{module}.simulate", simulate_and_record)
    return run_counts
