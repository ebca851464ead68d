"""Check a certificate without trusting the solvers or floating point.

Every double is read as the rational that it equals. Logarithms are enclosed by mpmath's interval arithmetic,
and everything else is exact. Doubles serve only to exclude distant latent states, by a bound with a proven
rounding margin.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..algorithms.optimal.strategy import OptimalStrategy, TableCertificate
from ..bounds import Bound, BoundCertificate, Certificate, Mixture, Oracle, lower_bound
from ..bounds.array_types import FloatOrArray
from ..bounds.oracle.weight_constraints import UNCONSTRAINED
from .exact.alternatives import Alternatives, StateAlternatives
from .exact.finite_delta import (
    Enclosure,
    Tangent,
    bound_dual,
    bound_likeliest_answer,
    bound_martingale,
    bound_ratio_variance,
    enclose_delta,
    list_wrong_answers,
)
from .exact.intervals import (
    Real,
    Vector,
    apply_weight,
    compute_dot_product,
    invert_rate,
    round_down,
    round_up,
    sum_reals,
    to_fractions,
)
from .exact.models import create_alternatives
from .exact.weight_constraints import ExactWeightConstraints
from .value_table import MalformedTableError, bound_context

type TableCertificates = dict[int | None, TableCertificate]

_AVERAGE_ROUNDING_MARGIN = 1e-13  # relative, for an average over states and contexts in doubles
_MAX_BOUND_ANSWERS = 100_000  # A bound's proof lists them all.


class CertificateError(ValueError):
    """The certificate does not prove the interval or the bound that is claimed."""


@dataclass(frozen=True, eq=False)
class Verification:
    """The result of `verify`.

    Attributes
    ----------
    interval : tuple of float, or of ndarray for a batch
        The proven (low, high) around T*, rounded outward to doubles. It lies inside the oracle's interval.
        For an `OptimalStrategy` it is around the least E[τ], and its upper end is infinite.
    lower_bound : float, ndarray or None
        For a `Bound`, the proven lower bound on E[τ], which is at least its value. Likewise for an
        `OptimalStrategy`, up to the rounding of an average.
    """

    interval: tuple[FloatOrArray, FloatOrArray]
    lower_bound: FloatOrArray | None = None


def verify(
    oracle: Oracle | Bound | OptimalStrategy,
    certificate: Certificate | BoundCertificate | NDArray[np.object_] | TableCertificates | None = None,
) -> Verification:
    """Prove that T* lies in an oracle's `interval`, or that a bound's `value` holds.

    Parameters
    ----------
    oracle : Oracle, Bound or OptimalStrategy
        A result of `characteristic_time`, or one of `lower_bound` that has an oracle. For a result of
        `compute_optimal_strategy`, its `lower_bound` is checked, in doubles with a margin for rounding.
    certificate : Certificate or BoundCertificate, or an array of them, or dict, optional
        By default, the result's own.

    Returns
    -------
    Verification
        What the certificate proves.

    Raises
    ------
    CertificateError
        If the proof fails.
    ValueError
        If the problem cannot be checked exactly: a family of your own, a subclass of a built-in family or
        query, or a query of your own with free means.
    """
    if isinstance(oracle, Bound):
        return _verify_bound(oracle, oracle.certificate if certificate is None else certificate)
    if isinstance(oracle, OptimalStrategy):
        return _verify_optimal_strategy(oracle, oracle.certificate if certificate is None else certificate)
    if not isinstance(oracle, Oracle):
        raise ValueError(
            f"oracle must come from characteristic_time or lower_bound, but is {type(oracle).__name__}"
        )
    instance = oracle.solver.instance
    shape = instance.shape
    certificates = np.asarray(oracle.certificate if certificate is None else certificate, object)
    if certificates.shape != shape or not all(isinstance(entry, Certificate) for entry in certificates.flat):
        expected = f"an array of shape {shape} with a Certificate in each entry" if shape else "a Certificate"
        raise ValueError(f"certificate must be {expected}")
    constraints = ExactWeightConstraints(oracle.solver.constraints, instance.n_arms)
    claimed = np.array([oracle.interval[0], oracle.time, oracle.interval[1]])
    proven = np.empty((2, *shape))
    for index in np.ndindex(shape):
        alternatives = create_alternatives(instance[index] if index else instance, oracle.solver.query)
        try:
            low = round_down(_prove_lower_limit(alternatives, constraints, certificates.item(index)))
            high = round_up(_prove_upper_limit(alternatives, constraints, certificates.item(index)))
            _check_claimed_interval(low, high, *claimed[:, *index].tolist())
        except CertificateError as error:
            raise CertificateError(f"instance {list(index)}: {error}" if index else str(error)) from None
        proven[:, *index] = low, high
    return Verification((proven[0], proven[1]) if shape else (proven.item(0), proven.item(1)))


def _verify_bound(bound: Bound, certificate: object) -> Verification:
    oracle, deltas = bound.oracle, bound.delta_keyword
    if oracle is None or deltas is None:
        raise ValueError(
            "cannot verify a bound that has no oracle: verify lower_bound of each instance, with the promise "
            "'pac' and without weights"
        )
    claimed = np.asarray(bound.value)
    certificates = np.asarray(certificate, object)
    if certificates.shape != claimed.shape or not all(
        isinstance(entry, BoundCertificate | None) for entry in certificates.flat
    ):
        raise ValueError(
            f"certificate must have a BoundCertificate or None for each of {claimed.size} values"
        )
    instance = oracle.solver.instance
    if (answer_count := oracle.solver.query.count_correct(instance.item_means).max()) > _MAX_BOUND_ANSWERS:
        raise ValueError(
            f"cannot verify a bound with {answer_count:.6g} correct answers: "
            f"the limit is {_MAX_BOUND_ANSWERS:,}"
        )
    interval = verify(oracle).interval
    proven = np.empty(claimed.shape)
    for index in np.ndindex(instance.shape):
        prover = _BoundProver(oracle, index, np.asarray(interval[0]).item(index))
        for delta_index in np.ndindex(claimed.shape[len(index) :]):
            entry = *index, *delta_index
            delta = enclose_delta(**{name: values.item(delta_index) for name, values in deltas.items()})
            proven[entry] = prover.prove_bound(certificates.item(entry), delta, claimed.item(entry))
            if not claimed[entry] <= proven[entry]:
                raise CertificateError(
                    f"{f'value {list(entry)}: ' if entry else ''}the certificate proves only "
                    f"E[τ] ≥ {proven.item(entry)!r}, but {claimed.item(entry)!r} is claimed"
                )
    return Verification(interval, proven if proven.shape else proven.item())


def _verify_optimal_strategy(strategy: OptimalStrategy, certificate: object) -> Verification:
    model, query, delta = strategy.model, strategy.query, strategy.delta
    contexts = {instance.context for instance in model.instances()}
    if not isinstance(certificate, dict) or not all(
        context in contexts and isinstance(table, TableCertificate) for context, table in certificate.items()
    ):
        raise ValueError("certificate must be a dict from the model's contexts to a TableCertificate each")
    try:
        proven = sum(bound_context(model, query, x, delta, table) for x, table in certificate.items())
    except MalformedTableError as error:
        raise CertificateError(str(error)) from None
    if proven < strategy.lower_bound:  # The claim may be the population's average of the instances' bounds.
        terms = []
        for instance in model.instances():
            likelihood = math.exp(model.compute_context_log_likelihood(instance.context)[instance.state])
            instance_bound = verify(lower_bound(instance, query, delta)).lower_bound
            terms.append(model.prior[instance.state] * likelihood * np.asarray(instance_bound).item())
        proven = max(proven, math.fsum(terms) * (1 - _AVERAGE_ROUNDING_MARGIN))
    if not strategy.lower_bound * (1 - 2 * _AVERAGE_ROUNDING_MARGIN) <= proven:
        raise CertificateError(
            f"the certificate proves only E[τ] ≥ {proven!r}, but {strategy.lower_bound!r} is claimed"
        )
    return Verification((proven, math.inf), proven)


class _BoundProver:
    """Proves bounds on E[τ] for one instance of a batch, whose T* is proven to be at least `time`."""

    def __init__(self, oracle: Oracle, index: tuple[int, ...], time: float) -> None:
        instance = oracle.solver.instance
        self._alternatives = create_alternatives(instance[index] if index else instance, oracle.solver.query)
        self._solver = oracle.solver
        self._index = index
        self._constraints = ExactWeightConstraints(oracle.solver.constraints, instance.n_arms)
        self._is_unconstrained = oracle.solver.constraints is UNCONSTRAINED
        self._time = time
        self._get_answer_time = cache(self._prove_answer_time)

    def prove_bound(self, certificate: BoundCertificate | None, delta: Enclosure, claimed: float) -> float:
        answers = self._alternatives.correct_answers
        if certificate is not None:
            if not self._is_unconstrained:
                raise CertificateError("multipliers prove no bound under share, costs or constraints")
            return bound_dual(answers, self._decode_tangents(certificate), delta)
        value = bound_likeliest_answer(self._time, len(answers), delta)
        if value < claimed and self._is_unconstrained and len(answers) > 1:
            time = min(map(self._get_answer_time, answers))
            return max(value, bound_martingale(time, len(answers), self._variance, delta))
        return value

    @cached_property
    def _mixtures(self) -> dict[Hashable, Mixture]:
        """Every correct answer's mixture. The oracle's certificate may omit those of dominated answers."""
        answers = self._solver.query.answers(self._solver.instance.n_items)
        solutions = self._solver.solve_all_answers(self._index)
        return {answers[index]: solution.mixture for index, solution in solutions.items()}

    def _get_mixture(self, answer: Hashable) -> Mixture:
        if answer not in self._alternatives.correct_answers or answer not in self._mixtures:
            raise CertificateError(f"{answer!r} is not a correct answer with a mixture")
        return self._mixtures[answer]

    def _prove_answer_time(self, answer: Hashable) -> Real:
        return _bound_answer_time(self._alternatives, self._constraints, answer, self._get_mixture(answer))

    @cached_property
    def _variance(self) -> Real:
        if isinstance(self._alternatives, StateAlternatives):  # The log-likelihood ratio is not linear.
            return math.inf
        variances = []
        for answer in self._alternatives.correct_answers:
            mixture = self._get_mixture(answer)
            points = _decode_points("a mixture", mixture, len(self._alternatives.means))
            variances.append(bound_ratio_variance(self._alternatives, to_fractions(mixture.masses), points))
        return max(variances)

    def _decode_tangents(self, certificate: BoundCertificate) -> Iterator[Tangent]:
        alternatives = self._alternatives
        multipliers = _validate_nonnegative("the points' masses", certificate.points.masses)
        slopes = _validate_nonnegative("the slopes", certificate.slopes)
        if len(slopes) != len(multipliers):
            raise CertificateError("the slopes must have an entry for each point")
        points = _decode_points("the certificate", certificate.points, len(alternatives.means))
        states = _decode_states(certificate.points)
        for index, (multiplier, slope, changed_means) in enumerate(
            zip(multipliers, slopes, points, strict=True)
        ):
            if not alternatives.has_valid_means(changed_means):
                raise CertificateError("a point of the certificate has a mean outside the family's range")
            point = [changed_means.get(arm, mean) for arm, mean in enumerate(alternatives.means)]
            divergences = alternatives.bound_divergences(changed_means, states.get(index))
            yield Tangent(multiplier, slope, list_wrong_answers(alternatives, point), divergences)
        min_time = self._time if self._time == math.inf else Fraction(self._time)
        for answer, tangent in certificate.answer_tangents.items():
            multiplier, slope = _validate_nonnegative(f"the tangent for {answer!r}", tangent)
            time = max(self._get_answer_time(answer), min_time)
            yield Tangent(multiplier, slope, [answer], {}, invert_rate(time))


def _check_claimed_interval(
    low: float, high: float, claimed_low: float, claimed_time: float, claimed_high: float
) -> None:
    if not claimed_low <= low:
        raise CertificateError(f"the mixtures prove only T* ≥ {low!r}, but {claimed_low!r} is claimed")
    if not high <= claimed_high:
        cause = " (they violate a constraint, or miss an alternative)" if high == math.inf else ""
        raise CertificateError(
            f"the weights prove only T* ≤ {high!r}{cause}, but {claimed_high!r} is claimed"
        )
    if not claimed_low <= claimed_time <= claimed_high:
        raise CertificateError(f"the time {claimed_time!r} lies outside its interval")


def _prove_upper_limit(
    alternatives: Alternatives, constraints: ExactWeightConstraints, certificate: Certificate
) -> Real:
    weights = _validate_nonnegative("the weights", certificate.weights)
    if not alternatives.is_correct(certificate.answer):
        raise CertificateError(f"the answer {certificate.answer!r} is not correct")
    if len(weights) != len(alternatives.means) or not any(weights):
        raise CertificateError("the weights must have an entry for each arm, and not all of them 0")
    # Zero pulls satisfy every constraint.
    feasible_weights = constraints.repair_weights(certificate.answer, weights) or [Fraction(0)] * len(weights)
    min_cost = alternatives.bound_cost(certificate.answer, feasible_weights)
    if not min_cost:
        return math.inf
    return compute_dot_product(feasible_weights, constraints.costs) * invert_rate(min_cost)


def _prove_lower_limit(
    alternatives: Alternatives, constraints: ExactWeightConstraints, certificate: Certificate
) -> Real:
    answers = alternatives.list_undominated() if constraints.is_trivial else alternatives.correct_answers
    for answer in answers:
        if answer not in certificate.mixtures:
            raise CertificateError(f"the correct answer {answer!r} has no mixture")
    return min(
        _bound_answer_time(alternatives, constraints, answer, certificate.mixtures[answer])
        for answer in answers
    )


def _bound_answer_time(
    alternatives: Alternatives, constraints: ExactWeightConstraints, answer: Hashable, mixture: Mixture
) -> Real:
    """Return the lower bound on an answer's characteristic time that its mixture proves."""
    label = f"the mixture for {answer!r}"
    means = alternatives.means
    masses = _validate_nonnegative(f"the masses of {label}", mixture.masses)
    multipliers = (
        [] if mixture.prices is None else _validate_nonnegative(f"the prices of {label}", mixture.prices)
    )
    points = _decode_points(label, mixture, len(means))
    states = _decode_states(mixture)
    terms_by_arm: list[list[Real]] = [[] for _ in means]
    for point_index, (mass, changed_means) in enumerate(zip(masses, points, strict=True)):
        if not mass:
            continue
        if not alternatives.has_valid_means(changed_means):
            raise CertificateError(f"point {point_index} of {label} has a mean outside the family's range")
        if (alternative := alternatives.match_alternative(answer, changed_means)) is None:
            raise CertificateError(f"point {point_index} of {label} is not an alternative to that answer")
        for arm, divergence in alternatives.bound_divergences(alternative, states.get(point_index)).items():
            terms_by_arm[arm].append(apply_weight(mass, divergence))
    vertices = constraints.list_vertices(answer)
    if not vertices:
        # No pulls are feasible, which suffices only if there is no alternative.
        return invert_rate(alternatives.bound_cost(answer, [Fraction(0)] * len(means)))
    max_rate = constraints.bound_rate(vertices, list(map(sum_reals, terms_by_arm)), multipliers)
    return apply_weight(sum(masses, Fraction(0)), invert_rate(max_rate))


def _decode_points(label: str, mixture: Mixture, arm_count: int) -> list[dict[int, Fraction]]:
    """Return, for each point, the means that differ from the true ones, by arm."""
    columns = mixture.owners, mixture.arms, mixture.anchors, mixture.shifts
    if len(set(map(len, columns))) > 1:
        raise CertificateError(f"owners, arms, anchors and shifts of {label} must have the same length")
    points = [{} for _ in mixture.masses]
    for owner, arm, anchor, shift in zip(*(np.asarray(column).tolist() for column in columns), strict=True):
        if owner not in range(len(points)) or arm not in range(arm_count):
            raise CertificateError(f"{label} sets arm {arm} of point {owner}, which does not exist")
        if not (math.isfinite(anchor) and math.isfinite(shift)):
            raise CertificateError(f"point {owner} of {label} is not finite")
        points[owner][arm] = Fraction(anchor) + Fraction(shift)
    return points


def _decode_states(mixture: Mixture) -> dict[int, int]:
    """Return the latent state of each point that names one, by the point's index."""
    return {} if mixture.states is None else dict(enumerate(np.asarray(mixture.states).tolist()))


def _validate_nonnegative(label: str, values: ArrayLike) -> Vector:
    array = np.asarray(values, float)
    if array.ndim != 1 or not (np.isfinite(array) & (array >= 0)).all():
        raise CertificateError(f"{label} must be a list of finite numbers, none below 0")
    return to_fractions(array)
