"""`assert_valid_stop`: screen many cases, confirm the worst on new random numbers, and shrink a failure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, NoReturn

import numpy as np

from ...algorithms import Rule, Stop, Study, Uniform, simulate
from ...algorithms.rules.user_defined import RuleLike, resolve_rule
from ...algorithms.stopping.user_defined import StopLike
from ...algorithms.strategy import Strategy, build_strategy
from ...bounds import Bandit, Family, LatentInstance, Query, characteristic_time
from ...bounds.delta import compute_log_inverse_delta
from ...bounds.models.base import Instance, Subject
from ...bounds.validation import validate_integer
from ..assertions.error_rate import (
    ANALYSIS_COUNT,
    compute_excluded_rate,
    compute_rate_limits,
    plan_run_counts,
)
from ..assertions.run_samples import derive_seed, list_instances
from ..assertions.sequential import DEFAULT_FALSE_ALARM, Inconclusive, Levels, compute_levels
from .instances import Candidate, list_centers, list_near_ties, list_unlikely_states
from .long_horizon import create_tied_bandit, simulate_crossings, tabulate_threshold
from .report import InvalidStop, StopSearch, StopTrial
from .rule import POLICIES, AdversarialRule

_MAX_ARM_COUNT = 16  # Ties can make most of the 2^K answers of a query correct.
_MIN_DELTA = 1e-4  # The number of runs grows as 1/δ.
_MAX_HORIZON = 20_000
_MIN_HORIZON = 200
_HORIZON_PER_DELTA = 400_000  # A horizon proportional to δ keeps the total number of pulls constant.
_INTERPRETED_HORIZON_DIVISOR = 4
_LATENT_HORIZON_FACTOR = 4  # times an upper estimate of E[τ] under round-robin sampling
_MIN_PULLS_PER_ARM = 10  # in a shortened horizon
_WORST_CASE_COUNT = 2
_TEST_COUNT = _WORST_CASE_COUNT + 3  # plus the largest-gap instance, the probe and the extrapolation
_PROBE_RUN_COUNT = 16
_PROBE_HORIZON_FACTOR = 25
_PROBE_LEVEL = 0.05  # the significance level at which a probe's case is passed to `confirm_case`
_MAX_SHRINK_EXPECTED_ERRORS = 100  # A failure that needs more runs is too marginal to simplify.
_EXTRAPOLATION_EXPECTED_ERRORS = 200  # δ times its run count
_MAX_EXTRAPOLATION_RUN_COUNT = 50_000


class _Round(NamedTuple):
    """A round of the search, which simulates the cases that erred most in the previous one."""

    case_count: int | None  # None for all
    expected_errors: int  # δ times the run count
    horizon_divisor: int  # unless the model is latent


_ROUNDS = (_Round(None, 20, 100), _Round(10, 30, 10))


@dataclass(frozen=True, eq=False)
class _Case:
    candidate: Candidate
    rule: Rule
    horizon: int

    def shorten_horizon(self, divisor: int) -> _Case:
        min_horizon = min(self.horizon, _MIN_PULLS_PER_ARM * self.candidate.instance.n_arms)
        return replace(self, horizon=max(self.horizon // divisor, min_horizon))


def assert_valid_stop(
    model: Family | Subject,
    query: Query | None = None,
    stop: StopLike | None = None,
    *,
    delta: float | None = None,
    log_delta: float | None = None,
    arm_count: int | None = None,
    rules: Sequence[RuleLike] | None = None,
    max_steps: int | None = None,
    false_alarm: float = DEFAULT_FALSE_ALARM,
    seed: int = 0,
    workers: int | None = None,
) -> StopSearch:
    """Search for an instance and a sampling rule on which a stopping rule errs more often than δ.

    Parameters
    ----------
    model : Family, Bandit, LinearBandit, LatentModel or LatentInstance
        With a family or a bandit, the search varies the means or θ, toward near-ties and extreme values.
        With a latent model it tries the least probable states and contexts.
    query : Query, optional
        By default the model's own, which for a family is ``BestArm()``.
    stop : Stop or callable, optional
        The stopping rule to test, as in `simulate`.
    delta, log_delta : float
        Exactly one of δ and ln δ. δ must be at least 1e-4.
    arm_count : int, optional
        The number of arms if `model` is a family, from 1 to 16. The default is 2.
    rules : sequence of Rule or callable, optional
        The sampling rules to try. The default is each policy of `AdversarialRule`.
    max_steps : int, optional
        The horizon within which errors are counted. The default is 20,000 pulls, or fewer if δ < 0.05 or
        the stop calls Python. On a latent model it is well above each state's mean stopping time.
    false_alarm : float
        The largest probability with which a valid stop fails this call.
    seed, workers : int
        As in `simulate`.

    Returns
    -------
    StopSearch
        What was searched. It is evidence, and not a proof.

    Raises
    ------
    InvalidStop
        An `AssertionError` with a counterexample.
    Inconclusive
        If δ is too small to count errors or to decide a case, or no run stopped.
    """
    __tracebackhide__ = True
    log_inverse_delta = compute_log_inverse_delta(delta, log_delta)
    if log_inverse_delta.ndim:
        raise ValueError(
            f"assert_valid_stop takes one δ, but got an array of shape {log_inverse_delta.shape}"
        )
    subject = _resolve_subject(model, arm_count)
    instances = list_instances(subject)
    rules = list(map(AdversarialRule, POLICIES)) if rules is None else rules
    if not isinstance(rules, Sequence) or not rules:
        raise ValueError(f"rules must be a list of at least one sampling rule, but is {rules!r}")
    strategy = build_strategy(subject, query, rules[0], stop)
    seed = validate_integer("seed", seed, 0)
    search = _Search(
        query=strategy.query,
        stop=strategy.stop,
        log_inverse_delta=float(log_inverse_delta),
        levels=compute_levels(false_alarm, _TEST_COUNT, ANALYSIS_COUNT),
        seeds=(derive_seed(seed, index) for index in count()),
        workers=workers,
    )
    if search.log_inverse_delta > -math.log(_MIN_DELTA) * (1 + 1e-12):  # allows for the logarithm's rounding
        raise Inconclusive(f"errors at δ < {_MIN_DELTA:g} are too rare to search for: use estimate_error")

    rng = np.random.default_rng(next(search.seeds))
    latent_instances = [instance for instance in instances if isinstance(instance, LatentInstance)]
    if is_latent := bool(latent_instances):
        candidates = list_unlikely_states(latent_instances, rng)
    else:
        candidates = list_near_ties(instances[0], strategy.query, rng)
        if model is subject:
            candidates.append(Candidate(instances[0]))
    if max_steps is not None:
        max_steps = validate_integer("max_steps", max_steps)
    horizons = [max_steps or _select_horizon(search, strategy, each.instance) for each in candidates]
    cases = [
        _Case(candidate, rule, horizon)
        for candidate, horizon in zip(candidates, horizons, strict=True)
        for rule in map(resolve_rule, rules)
    ]

    screened, ranked_cases = search.screen_cases(cases, shortens_horizons=not is_latent)
    selected_cases = ranked_cases[:_WORST_CASE_COUNT]
    if not is_latent:
        # At a near-tie a stop may never answer, so the largest-gap instance tests the answer itself.
        selected_cases.append(replace(cases[0], horizon=max_steps or _MAX_HORIZON))
    confirmed = [search.confirm_case(case) for case in selected_cases]
    extrapolated = None
    if max_steps is None and not is_latent:
        if probe := search.probe_long_horizon(ranked_cases):
            confirmed.append(search.confirm_case(probe))
        if all(isinstance(rule, AdversarialRule | Uniform) for rule in rules):
            extrapolated = search.extrapolate_threshold(strategy)
    if all(trial.censored_count == trial.run_count for trial in (*screened, *confirmed)):
        raise Inconclusive(
            f"no run of {strategy.stop!r} stopped: raise max_steps. For example, {confirmed[-1]}"
        )
    return StopSearch(tuple(screened), tuple(confirmed), extrapolated)


def _resolve_subject(model: Family | Subject, arm_count: int | None) -> Subject:
    if isinstance(model, Family):
        arm_count = validate_integer("arm_count", 2 if arm_count is None else arm_count, 1, _MAX_ARM_COUNT)
        return Bandit(np.full(arm_count, list_centers(model)[0]), model)
    if not isinstance(model, Subject):
        raise ValueError(f"model must be a family such as Gaussian(), or a model, but is {model!r}")
    if arm_count not in (None, model.n_arms):
        raise ValueError(f"arm_count is {arm_count!r}, but the model has {model.n_arms} arms")
    if isinstance(model.model, Instance) and model.n_items > _MAX_ARM_COUNT:
        raise ValueError(f"model has {model.n_items} arms, but the search takes at most {_MAX_ARM_COUNT}")
    return model


def _select_horizon(search: _Search, strategy: Strategy, instance: Instance) -> int:
    if isinstance(instance, LatentInstance):
        # Round-robin sampling takes at most K times as long as optimal sampling.
        time = instance.n_arms * characteristic_time(instance, strategy.query).time
        if math.isfinite(time):
            threshold = search.log_inverse_delta + math.log(instance.model.n_states) + 1
            return _MIN_HORIZON + math.ceil(_LATENT_HORIZON_FACTOR * time * threshold)
    horizon = min(_HORIZON_PER_DELTA * search.delta, _MAX_HORIZON)
    setting = strategy.create_setting(
        np.array([search.log_inverse_delta]), instance, getattr(instance, "context", None)
    )
    if strategy.stop.interpreted or strategy.rule.interpreted or setting.interpreted:
        horizon /= _INTERPRETED_HORIZON_DIVISOR
    return max(round(horizon), _MIN_HORIZON)


@dataclass(frozen=True)
class _Search:
    """Every simulation takes the next of `seeds`, so no test uses the runs that selected its case."""

    query: Query
    stop: Stop
    log_inverse_delta: float
    levels: Levels
    seeds: Iterator[int]
    workers: int | None

    @property
    def delta(self) -> float:
        return math.exp(-self.log_inverse_delta)

    def simulate_case(self, case: _Case, run_count: int) -> Study:
        return simulate(
            case.candidate.instance,
            self.query,
            case.rule,
            stop=self.stop,
            log_delta=-self.log_inverse_delta,
            runs=run_count,
            seed=next(self.seeds),
            max_steps=case.horizon,
            workers=self.workers,
            progress=False,
        )

    def run_trial(self, case: _Case, run_count: int) -> StopTrial:
        return _summarize_study(case, self.simulate_case(case, run_count))

    def is_counterexample(self, trial: StopTrial) -> bool:
        return compute_rate_limits(trial.error_count, trial.run_count, self.levels.failure)[0] > self.delta

    def screen_cases(
        self, cases: list[_Case], shortens_horizons: bool
    ) -> tuple[list[StopTrial], list[_Case]]:
        """Return the first round's trials, and the cases in descending order of their errors."""
        trials_by_round = []
        ranked_cases = list(cases)
        for case_count, expected_errors, horizon_divisor in _ROUNDS:
            run_count = math.ceil(expected_errors / self.delta)
            divisor = horizon_divisor if shortens_horizons else 1
            trials = {
                case: self.run_trial(case.shorten_horizon(divisor), run_count)
                for case in ranked_cases[:case_count]
            }
            # Runs that have not stopped may yet err, and most often at the closest tie.
            keys = {
                case: (trial.error_count, trial.censored_count, case.candidate.closeness)
                for case, trial in trials.items()
            }
            ranked_cases[:case_count] = sorted(keys, key=keys.__getitem__, reverse=True)
            trials_by_round.append(list(trials.values()))
        return trials_by_round[0], ranked_cases

    def confirm_case(self, case: _Case) -> StopTrial:
        """Add runs until they rule out an error of 1.25δ within the horizon, or raise `InvalidStop`."""
        __tracebackhide__ = True
        first_count, *later_counts = plan_run_counts(np.array([self.delta]), self.levels)
        trial = self.run_trial(case, first_count)
        for run_count in later_counts:
            if self.is_counterexample(trial) or self.is_pass(trial):
                break
            extension = self.run_trial(case, run_count - trial.run_count)
            trial = replace(
                trial,
                run_count=run_count,
                error_count=trial.error_count + extension.error_count,
                censored_count=trial.censored_count + extension.censored_count,
            )
        if self.is_counterexample(trial):
            self.raise_counterexample(case, trial)
        if not self.is_pass(trial):
            raise Inconclusive(f"too few runs to rule out an error of 1.25δ, so use a larger δ: {trial}")
        return trial

    def is_pass(self, trial: StopTrial) -> bool:
        max_rate = compute_rate_limits(trial.error_count, trial.run_count, self.levels.success)[1]
        return max_rate <= compute_excluded_rate(self.delta)

    def probe_long_horizon(self, ranked_cases: list[_Case]) -> _Case | None:
        """Return a case that seems to err late, as it does if the stop has a time limit of its own."""
        case = max(ranked_cases, key=lambda case: case.candidate.closeness)
        case = replace(case, horizon=_PROBE_HORIZON_FACTOR * case.horizon)
        trial = self.run_trial(case, _PROBE_RUN_COUNT)
        min_rate = compute_rate_limits(trial.error_count, trial.run_count, _PROBE_LEVEL)[0]
        return case if min_rate > self.delta else None

    def raise_counterexample(self, case: _Case, confirmation: StopTrial) -> NoReturn:
        """Shrink a confirmed failure to a shorter horizon, a simpler rule and a larger gap."""
        __tracebackhide__ = True
        is_marginal = confirmation.run_count * self.delta > _MAX_SHRINK_EXPECTED_ERRORS
        # With twice the runs, a case with somewhat fewer errors still fails.
        run_count = confirmation.run_count * (1 if is_marginal else 2)
        study = self.simulate_case(case, run_count)
        trial = _summarize_study(case, study)
        for exponent in range(math.ceil(math.log10(case.horizon))):
            shorter_case = replace(case, horizon=10**exponent)
            if self.is_counterexample(shorter_trial := _summarize_study(shorter_case, study)):
                case, trial = shorter_case, shorter_trial
                break
        if not is_marginal:
            trial = self.simplify_trial(case, trial)
        message = (
            f"{self.format_failure(trial)}\nBefore shrinking, {confirmation.error_count:,} of "
            f"{confirmation.run_count:,} other runs erred. To reproduce it:\n"
            f"simulate({trial.instance}, {self.query}, {trial.rule}, stop={self.stop!r}, "
            f"delta={self.delta:.15g}, max_steps={trial.max_steps}, runs={trial.run_count}, "
            f"seed={trial.seed}).error_rate"
        )
        raise InvalidStop(message, trial)

    def simplify_trial(self, case: _Case, trial: StopTrial) -> StopTrial:
        """Return a trial with round-robin sampling and a larger gap, as far as that still fails."""
        if isinstance(case.rule, AdversarialRule) and case.rule != AdversarialRule():
            round_robin_case = replace(case, rule=AdversarialRule())
            if self.is_counterexample(round_robin_trial := self.run_trial(round_robin_case, trial.run_count)):
                case, trial = round_robin_case, round_robin_trial
        simpler_trials = (
            self.run_trial(replace(case, candidate=Candidate(instance)), trial.run_count)
            for instance in case.candidate.simplifications
        )
        return next(filter(self.is_counterexample, simpler_trials), trial)

    def extrapolate_threshold(self, strategy: Strategy) -> StopTrial | None:
        """Test a Gaussian GLR threshold up to 1e100 pulls, where one that grows too slowly fails."""
        __tracebackhide__ = True
        if (path := tabulate_threshold(strategy, self.log_inverse_delta)) is None:
            return None
        run_count = min(math.ceil(_EXTRAPOLATION_EXPECTED_ERRORS / self.delta), _MAX_EXTRAPOLATION_RUN_COUNT)
        seed = next(self.seeds)
        crossing_times, is_wrong = simulate_crossings(path, run_count, seed)

        def summarize_runs(horizon: int) -> StopTrial:
            has_stopped = crossing_times <= float(horizon)
            return StopTrial(
                instance=create_tied_bandit(strategy, horizon),
                rule=Uniform(),
                max_steps=horizon,
                seed=seed,
                run_count=run_count,
                error_count=int((has_stopped & is_wrong).sum()),
                censored_count=int((~has_stopped).sum()),
            )

        if not self.is_counterexample(trial := summarize_runs(math.ceil(path.times[-1]))):
            return trial
        trial = next(filter(self.is_counterexample, (summarize_runs(10**exponent) for exponent in count())))
        raise InvalidStop(
            f"{self.format_failure(trial)}\nThese runs sampled the statistic at geometrically spaced times, "
            "so the count is a lower bound. The threshold grows too slowly with t",
            trial,
        )

    def format_failure(self, trial: StopTrial) -> str:
        return f"{self.stop!r} is not δ-correct for {self.query} at δ = {self.delta:.3g}:\n{trial}"


def _summarize_study(case: _Case, study: Study) -> StopTrial:
    """Count the outcomes up to the case's horizon, which may be shorter than the study's."""
    has_stopped = ~study.censored & (study.stopping_times <= case.horizon)
    return StopTrial(
        instance=case.candidate.instance,
        rule=case.rule,
        max_steps=case.horizon,
        seed=study.seed,
        run_count=study.run_count,
        error_count=int((study.wrong & has_stopped).sum()),
        censored_count=int((~has_stopped).sum()),
    )
