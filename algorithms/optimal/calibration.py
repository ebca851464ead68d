"""Turn a table into a policy whose error is at most δ in every state, by simulation.

Candidates differ in their stopping thresholds. A linear program selects the fastest mixture of them whose
errors are small enough, since with discrete rewards no single threshold has an error of exactly δ.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...bounds.array_types import Floats
from .ascent import MultiplierAscent
from .dual import DualSolution
from .estimation import Estimate, Estimator
from .outcomes import approximate_rewards
from .policy import Policy
from .problem import Problem

BATCH_COUNT = 7  # A calibration takes about this many times `run_count` runs.
_NEGLIGIBLE_ERROR = 1e-4  # relative to δ. Stopping there ends the runs in a state whose prior is 0.
_PILOT_RUN_DIVISOR = 6
_MAX_PILOT_RUN_COUNT = 12_000
_MIN_SEARCH_STEP_COUNT = 6
_MAX_SEARCH_STEP_COUNT = 30
_SEARCH_WORK = 20_000_000  # interpolations
# A state's ln(error) has a slope of −1 in a log factor common to all states, and about −0.5 in its own.
_STEP_SIZE = 1.3
_MAX_CORRECTION_COUNT = 3
_MAX_CORRECTION_RATIO = 1.3
_SAFE_STEP = 0.8  # nats
_SAFE_ERROR = 0.6  # relative to δ
_MAX_SAFE_STEP_COUNT = 40
_IMMEDIATE_LOG_FACTOR = -70.0  # Below ln(δ · `_NEGLIGIBLE_ERROR`), so the stop answers before any pull.
_FIT_STANDARD_ERRORS = 2  # a margin for the sampling error of both the fit and the test
_MAX_TEST_COUNT = 8


class CalibratedPolicy(NamedTuple):
    policy: Policy
    estimate: Estimate  # from runs that did not influence the policy
    error_limits: Floats


class _Candidate(NamedTuple):
    policy: Policy
    estimate: Estimate
    run_count: int


def create_policy(problem: Problem, solution: DualSolution) -> Policy:
    """Return the policy of a table, before calibration."""
    family = problem.tables.family
    parameters = problem.parameters
    divergences = family.compute_kl(parameters[:, np.newaxis], parameters)[..., problem.arms]
    # A leader's competitors are the states in which its oracle answer is wrong.
    oracle_answers = problem.tables.is_oracle_answer[problem.states].argmax(axis=1)
    is_competitor = ~problem.tables.correct_by_answer[np.ix_(oracle_answers, problem.states)]
    divergences = np.minimum(divergences, 2 * problem.log_inverse_delta) * is_competitor[..., np.newaxis]
    return Policy(
        grid=solution.grid,
        values=solution.values,
        outcomes=tuple(
            approximate_rewards(family, arm, parameters[:, arm], problem.delta)
            for arm in problem.arms.tolist()
        ),
        states=problem.states,
        arms=problem.arms,
        answers=problem.answers,
        prior=problem.prior,
        is_wrong=problem.is_wrong,
        divergences=np.ascontiguousarray(np.dstack([divergences, divergences.sum(axis=-1)])),
        # An error must cost more than a pull, or no factor could make the policy continue.
        multipliers=np.maximum(solution.multipliers, 2 * problem.prior),
        weights=np.ones(1),
        log_factors=np.zeros((1, len(problem.states))),
        negligible_likelihood=_NEGLIGIBLE_ERROR * problem.delta,
        wrong_posteriors=np.zeros((0, 0)),
    )


class Calibrator:
    """Fits a policy's stop on `run_count` runs, and tests its errors on twice as many fresh ones.

    Test k spends 2⁻ᵏ of `significance_level`, divided among the states.
    """

    def __init__(
        self, problem: Problem, estimator: Estimator, run_count: int, significance_level: float
    ) -> None:
        self._problem = problem
        self._estimator = estimator
        self._run_count = run_count
        self._pilot_run_count = min(run_count // _PILOT_RUN_DIVISOR, _MAX_PILOT_RUN_COUNT)
        self._significance_level = significance_level
        self._candidates: list[_Candidate] = []

    def calibrate(self, policy: Policy) -> CalibratedPolicy:
        """Return `policy` with a mixture of thresholds that passed the test."""
        delta = self._problem.delta
        self._add_immediate_answers(policy)
        self._add_safe_threshold(self._search_thresholds(policy))
        self._correct_thresholds(
            self._mix_candidates(list(map(self._compute_limits, self._candidates)), delta)
        )
        pessimistic_limits = [self._compute_limits(item, is_pessimistic=True) for item in self._candidates]
        targets = np.full(len(policy.states), delta)
        for test in range(1, _MAX_TEST_COUNT + 1):
            policy = self._mix_candidates(pessimistic_limits, targets)
            estimate = self._estimator.estimate_performance(policy, 2 * self._run_count, test)
            limits = estimate.error_rates + self._compute_z_score(test) * estimate.error_standard_errors
            if (limits <= delta).all():
                return CalibratedPolicy(policy, estimate, limits)
            targets *= np.minimum(delta / (limits + _FIT_STANDARD_ERRORS * estimate.error_standard_errors), 1)
        raise ValueError(
            f"the optimal strategy could not be calibrated to δ = {delta:g} in {_MAX_TEST_COUNT} attempts: "
            "use a proven stop such as EliminationStop"
        )

    def _compute_z_score(self, test: int) -> float:
        return -NormalDist().inv_cdf(self._significance_level / (len(self._problem.states) * 2**test))

    def _compute_limits(self, candidate: _Candidate, is_pessimistic: bool = False) -> Floats:
        """Predict the test's limits. A pessimistic prediction allows for the candidate's own sample size."""
        scale = math.sqrt(candidate.run_count / self._run_count)
        margin = scale * self._compute_z_score(1) / math.sqrt(2)
        margin += _FIT_STANDARD_ERRORS * (1 if is_pessimistic else scale)
        return candidate.estimate.error_rates + margin * candidate.estimate.error_standard_errors

    def _add_candidate(self, policy: Policy, run_count: int) -> Floats:
        """Simulate `policy`, and return its predicted limits."""
        estimate = self._estimator.estimate_performance(policy, run_count)
        self._candidates.append(_Candidate(policy, estimate, run_count))
        return self._compute_limits(self._candidates[-1])

    def _has_converged(self, candidate: _Candidate, multipliers: Floats) -> bool:
        """Return whether the limits are within sampling noise of δ, or below it where that costs little."""
        excesses = self._compute_limits(candidate) - self._problem.delta
        tolerances = candidate.estimate.error_standard_errors
        return bool((excesses <= tolerances).all() and multipliers @ (abs(excesses) - tolerances) <= 0)

    def _add_immediate_answers(self, policy: Policy) -> None:
        for is_wrong in policy.is_wrong[~policy.is_wrong.all(axis=1)]:
            immediate = replace(policy, log_factors=_IMMEDIATE_LOG_FACTOR * is_wrong[np.newaxis])
            estimate = Estimate(0.0, 0.0, is_wrong.astype(float), np.zeros(len(is_wrong)))
            self._candidates.append(_Candidate(immediate, estimate, self._run_count))

    def _search_thresholds(self, policy: Policy) -> Policy:
        """Add candidates by dual ascent on pilot runs, and return the one at its best multipliers."""
        problem = self._problem
        # Below this multiplier, one run that is missing from the sample could contribute an error of δ.
        min_multiplier = problem.nat_cost * len(policy.states) / (problem.delta * self._pilot_run_count)
        multipliers = np.maximum(policy.multipliers, min_multiplier)
        ascent = MultiplierAscent(multipliers, problem.delta, _MIN_SEARCH_STEP_COUNT, _STEP_SIZE)
        step_count = int(_SEARCH_WORK / (self._pilot_run_count * self._estimator.estimate_run_work(policy)))
        for _ in range(min(_MIN_SEARCH_STEP_COUNT + step_count, _MAX_SEARCH_STEP_COUNT)):
            policy = replace(policy, log_factors=np.log([multipliers / policy.multipliers]))
            limits = self._add_candidate(policy, self._pilot_run_count)
            estimate = self._candidates[-1].estimate
            if self._has_converged(self._candidates[-1], multipliers):
                return policy
            multipliers = ascent.take_step(estimate.mean + float(multipliers @ limits), limits)
        return replace(policy, log_factors=np.log([ascent.select_multipliers() / policy.multipliers]))

    def _add_safe_threshold(self, policy: Policy) -> None:
        """Add a candidate with errors well below δ, so that the linear program is feasible."""
        is_unsafe = np.ones(len(policy.states), bool)
        for _ in range(_MAX_SAFE_STEP_COUNT):
            policy = replace(policy, log_factors=policy.log_factors + _SAFE_STEP * is_unsafe)
            self._add_candidate(policy, self._pilot_run_count)
            limits = self._compute_limits(self._candidates[-1], is_pessimistic=True)
            is_unsafe = limits > _SAFE_ERROR * self._problem.delta
            if not is_unsafe.any():
                return

    def _correct_thresholds(self, policy: Policy) -> None:
        """Add candidates on full batches. Where errors are smooth, a shift removes the pilot runs' noise."""
        for _ in range(_MAX_CORRECTION_COUNT):
            ratios = self._add_candidate(policy, self._run_count) / self._problem.delta
            multipliers = policy.multipliers * (policy.weights @ np.exp(policy.log_factors))
            if self._has_converged(self._candidates[-1], multipliers):
                return
            corrections = _STEP_SIZE * np.log(
                np.clip(ratios, 1 / _MAX_CORRECTION_RATIO, _MAX_CORRECTION_RATIO)
            )
            policy = replace(policy, log_factors=policy.log_factors + corrections)

    def _mix_candidates(self, limits: Sequence[Floats], targets: Floats | float) -> Policy:
        """Return the fastest mixture whose `limits` meet `targets`, or else the candidate that is closest."""
        from scipy.optimize import linprog

        ratios = np.divide(limits, targets)
        # The solver's tolerances are absolute, so a weight is measured in units of the largest feasible one.
        units = 1 / np.maximum(ratios.max(axis=1), 1)
        means = np.array([candidate.estimate.mean for candidate in self._candidates])
        result = linprog(means * units, ratios.T * units, np.ones(ratios.shape[1]), [units], [1])
        if not result.success:
            return self._candidates[ratios.max(axis=1).argmin()].policy
        mixture = [
            (weight, candidate.policy)
            for weight, candidate in zip(result.x * units, self._candidates, strict=True)
            if weight > 0
        ]
        weights = np.concatenate([weight * policy.weights for weight, policy in mixture])
        log_factors = np.concatenate([policy.log_factors for _, policy in mixture])
        return replace(mixture[0][1], weights=weights / weights.sum(), log_factors=log_factors)
