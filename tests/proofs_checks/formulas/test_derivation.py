"""A formula equals the numerical T* wherever its conditions hold, and they hold at the given instance."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import sympy
from environment import LONG
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Rational, sqrt

from tstar.bounds import (
    AnyHalfSpace,
    AnyLowArm,
    Bandit,
    Bernoulli,
    BestArm,
    CustomQuery,
    Exponential,
    Gaussian,
    GaussianUnknownVariance,
    LatentInstance,
    LatentModel,
    LinearBandit,
    MinimumThreshold,
    Poisson,
    Thresholding,
    TopM,
    allocation_time,
    characteristic_time,
    load,
)
from tstar.proofs_checks import NoClosedFormError, derive_characteristic_time

GAP, SIGMA, EPSILON, A, B = sympy.symbols("Delta sigma epsilon a b")
GRID = np.arange(1, 8) / 8  # Sums of these are exact in doubles, so that ties are really tested.


def create_symbols(prefix, values, tie_equal_values=False):
    """Return an array of symbols. With `tie_equal_values`, equal values share one."""
    values = np.asarray(values)
    indices = np.unique(values, return_inverse=True)[1] if tie_equal_values else np.arange(values.size)
    return np.array([sympy.Symbol(f"{prefix}{index}") for index in indices.flat]).reshape(values.shape)


def rebuild_problem(instance, query, numbers):
    """Return the instance and the query with other means, sigma, epsilon or threshold."""
    family = Gaussian(numbers["sigma"]) if "sigma" in numbers else instance.family
    query = replace(
        query, **{name: numbers[name].item() for name in numbers.keys() & {"epsilon", "threshold"}}
    )
    return instance.replace(means=numbers["means"], family=family), query


def count_agreeing_points(instance, query, symbols, seed, point_count=25):
    """Assert agreement at random points of the region, near the instance and far, and return their number."""
    formula = derive_characteristic_time(instance, query, **symbols)
    assert formula.conditions.subs(formula.values) == sympy.true
    variables = list(formula.values)
    center = np.array([float(value) for value in formula.values.values()])
    test_conditions = sympy.lambdify(variables, formula.conditions)
    compute_results = sympy.lambdify(variables, [formula.expression, *formula.weights])
    compute_inputs = sympy.lambdify(variables, [np.asarray(entry).tolist() for entry in symbols.values()])
    rng = np.random.default_rng(seed)
    shape = 40 * point_count, len(center)
    # Some points have a mean out of range or a negative deviation, which the conditions must exclude.
    shifts = rng.integers(-8, 9, shape) / rng.choice([8, 16, 64], (shape[0], 1))
    points = center + shifts * (rng.random(shape) < rng.random((shape[0], 1)))
    with np.errstate(all="ignore"):
        region = list(
            itertools.islice(filter(lambda point: test_conditions(*point), [center, *points]), point_count)
        )
    for point in region:
        time, *weights = compute_results(*point)
        numbers = dict(zip(symbols, map(np.array, compute_inputs(*point)), strict=True))
        problem = rebuild_problem(instance, query, numbers)
        assert time == pytest.approx(characteristic_time(*problem).time, rel=1e-8), problem
        assert sum(weights) == pytest.approx(1) and min(weights) > -1e-12
        # An arm with an infinite divergence needs a weight that is positive, however small.
        assert allocation_time(*problem, weights=np.maximum(weights, 1e-14)) == pytest.approx(time, rel=1e-8)
    return len(region)


def create_all_symbols(instance, query, tie_equal_values):
    means = instance.state_means if isinstance(instance, LatentInstance) else instance.means
    symbols = {"means": create_symbols("mu", means, tie_equal_values)}
    if hasattr(instance.family, "sigma"):
        symbols["sigma"] = create_symbols("sigma", instance.family.sigma, tie_equal_values)
    return symbols | {name: sympy.Symbol(name) for name in ("epsilon", "threshold") if hasattr(query, name)}


def draw_array(draw, values, shape):
    size = int(np.prod(shape))
    return np.reshape(draw(st.lists(st.sampled_from(values), min_size=size, max_size=size)), shape)


@st.composite
def problems(draw, is_latent):
    arm_count = draw(st.integers(2, 3 if is_latent else 4))
    shape = (draw(st.integers(2, 4)), arm_count) if is_latent else (arm_count,)
    family = draw(
        st.sampled_from([Gaussian(), Bernoulli(), *[Poisson(), Exponential()] * (LONG or is_latent)])
    )
    if family == Gaussian():
        sigma_shape = draw(st.sampled_from([(), (arm_count,), shape]))
        family = Gaussian(draw_array(draw, [1, 0.5, 2], sigma_shape))
    values = [*GRID, *[0.0] * (family != Exponential()), 1.0]
    if not is_latent:  # Few distinct means have a closed form more often.
        values = draw(st.lists(st.sampled_from(values), min_size=2, max_size=3, unique=True))
    means = draw_array(draw, values, shape)
    epsilon = draw(st.sampled_from([0, 0.125, 0.25]))
    queries = [
        BestArm(epsilon, minimize=draw(st.booleans()) and (LONG or is_latent)),
        TopM(draw(st.integers(1, arm_count - 1)), epsilon, minimize=draw(st.booleans())),
        *(query_type(0.5) for query_type in (Thresholding, MinimumThreshold, AnyLowArm)),
    ]
    normals = draw_array(draw, [1, -1, 0, 0.5], (2, arm_count))
    if normals.any(axis=1).all() and (is_latent or family.constant_variance):
        queries.append(AnyHalfSpace(normals))
    instance = LatentModel(means, family).instance(0) if is_latent else Bandit(means, family)
    query = draw(st.sampled_from(queries))
    assume(characteristic_time(instance, query).time < np.inf)
    return instance, query, create_all_symbols(instance, query, draw(st.booleans()))


@settings(max_examples=150 if LONG else 15)
@given(problems(is_latent=True), st.integers(0, 2**32))
def test_latent_formulas_agree_throughout_their_region(problem, seed):
    assert count_agreeing_points(*problem, seed) >= 1


@settings(max_examples=150 if LONG else 20)
@given(problems(is_latent=False), st.integers(0, 2**32))
def test_free_formulas_agree_throughout_their_region(problem, seed):
    try:
        assert count_agreeing_points(*problem, seed) >= 1
    except NoClosedFormError:
        assert problem[1].ranking and (problem[0].n_arms > 2 or problem[1].epsilon > 0)


@pytest.mark.parametrize(
    ("instance", "query"),
    [
        (Bandit([0.25, 0.5], Gaussian([1, 2])), BestArm(0.5)),
        (Bandit([1, 0.5, 0.5, 0.5], Gaussian([1, 2, 3, 1.5])), BestArm(0.25)),
        (Bandit([0.5, 0.5, 0.5], Gaussian([2, 1, 3])), BestArm(0.25)),
        (Bandit([1, 0, 1, 0, 0], Gaussian([1, 2, 3, 1, 2])), TopM(2)),
        (Bandit([0.75, 0.25, 0.25, 0.75], Bernoulli()), TopM(2)),
        (Bandit([2, 0], Poisson()), BestArm()),
        (Bandit([1, 3], Exponential()), BestArm()),
        (Bandit([0.25, 0.125, 1], Gaussian([0.5, 2, 1])), AnyLowArm(0.5)),
        (Bandit([1, -0.5], Gaussian([1, 2])), AnyHalfSpace([[1, -1], [1, 0.5], [0, 1]])),
        (LatentModel([[1, 0, 0], [0, 1, 0], [0, 0, 1]]).instance(0), BestArm()),
        (LatentModel([[1, 0], [0, 1], [0, 1], [-1, 0]]).instance(0), BestArm()),
        (LatentModel([[0, 0.125], [-1, 0.125], [1, 0.125]]).instance(0), BestArm(0.5)),
        (LatentModel([[0.75, 0.5], [0, 0.25], [0.25, 0.625]], Bernoulli()).instance(0), BestArm()),
        (
            LatentModel([[1, 0], [0, 1], [0.5, 0.75]], context=[[1, 0], [1, 0], [0, 1]]).instance(0, 0),
            BestArm(),
        ),
    ],
    ids=repr,
)
def test_each_kind_of_formula_holds_on_more_than_its_instance(instance, query, seed):
    assert count_agreeing_points(instance, query, create_all_symbols(instance, query, True), seed, 12) == 12


def test_known_closed_forms_are_returned():
    two_arms = derive_characteristic_time(
        Bandit([1, 0], Gaussian([1, 2])), BestArm(0.1), means=[GAP, 0], sigma=[A, B], epsilon=EPSILON
    )
    assert two_arms.expression == 2 * (A + B) ** 2 / (GAP + EPSILON) ** 2
    assert two_arms.weights == (A / (A + B), B / (A + B))
    assert two_arms.values == {GAP: 1, A: 1, B: 2, EPSILON: Rational(1, 10)}
    challengers = derive_characteristic_time(Bandit([1, 0.7, 0.7]), means=[1, 1 - GAP, 1 - GAP])
    assert sympy.expand(challengers.expression - 2 * (1 + sqrt(2)) ** 2 / GAP**2) == 0
    assert (challengers.conditions, challengers.values) == (GAP > 0, {GAP: Rational(3, 10)})


def test_without_symbols_the_result_is_an_exact_number():
    model = LatentModel([[2 / 3, 1 / 3], [1 / 3, 2 / 3]], Bernoulli())
    formula = derive_characteristic_time(model.instance(0))
    assert (formula.expression, formula.conditions) == (3 / sympy.log(2), sympy.true)


def test_a_bundled_model_has_a_formula_in_sigma():
    instance = load("adcb", sigma=5).instance(1)
    formula = derive_characteristic_time(instance, sigma=SIGMA)
    assert float(formula.expression / SIGMA**2) == pytest.approx(characteristic_time(instance).time / 25)
    assert formula.conditions.subs(SIGMA, 1000) and not formula.conditions.subs(SIGMA, -1)


def test_a_query_of_the_user_takes_a_symbolic_sigma_only():
    query = CustomQuery(["a", "b"], lambda means: ["a" if means[0] > 0.5 else "b"])
    instance = LatentModel([[1, 0], [0, 0]]).instance(0)
    assert derive_characteristic_time(instance, query, sigma=SIGMA).expression == 2 * SIGMA**2
    with pytest.raises(NoClosedFormError, match="built-in query"):
        derive_characteristic_time(instance, query, means=[[A, 0], [0, 0]])


@pytest.mark.parametrize(
    ("instance", "query", "message"),
    [
        (Bandit([1, 0.5, 0]), BestArm(), "root of an equation"),
        (Bandit([0.5, 0.25, 0.25], Bernoulli()), BestArm(), "half of the arms"),
        (Bandit([0.5, 0.25], Bernoulli()), BestArm(0.1), "epsilon is 0"),
        (Bandit([1, 0.9, 0.9], Gaussian([3, 1, 1])), BestArm(0.5), "another ε-good answer"),
        (Bandit([1, 0], GaussianUnknownVariance(sigma=1)), BestArm(), "known sigma"),
        (LinearBandit(np.eye(2), [1, 0]), BestArm(), "optimal design"),
        (
            LatentModel.from_distributions(
                [0, 1], [[[0.2, 0.8], [0.5, 0.5]], [[0.8, 0.2], [0.5, 0.5]]]
            ).instance(0),
            BestArm(),
            "Categorical",
        ),
    ],
)
def test_an_instance_without_a_closed_form_is_refused(instance, query, message):
    with pytest.raises(NoClosedFormError, match=message):
        derive_characteristic_time(instance, query)


@pytest.mark.parametrize(
    ("instance", "symbols", "message"),
    [
        (Bandit([1, 1]), {}, r"T\* is infinite"),
        (Bandit([[1, 0], [2, 0]]), {}, "batch"),
        (Bandit(np.arange(201)), {}, "limit for a formula is 200"),
        (Bandit([1, 0]), {"means": [A, A]}, r"means\[1\] is a, which equals 1"),
        (Bandit([1, 0]), {"means": [A, B, GAP]}, "shape"),
        (Bandit([1, 0]), {"means": ["a", 0]}, "sympy expression"),
        (Bandit([1, 0]), {"means": [A + B, 0]}, "do not determine b"),
        (Bandit([0, -1]), {"means": [0, sympy.Symbol("p", positive=True)]}, "no value of p"),
        (Bandit([1, 0]), {"threshold": A}, "has no threshold"),
        (Bandit([0.5, 0.25], Bernoulli()), {"sigma": SIGMA}, "has no sigma"),
    ],
)
def test_bad_input_names_its_cause(instance, symbols, message):
    with pytest.raises(ValueError, match=message):
        derive_characteristic_time(instance, **symbols)


def test_a_dense_basis_is_limited_and_a_sparse_one_is_not():
    arm_count = 10
    means = np.vstack([np.eye(arm_count)[0], np.eye(arm_count)[0] + 2 * np.eye(arm_count)[1:]])
    symbols = create_symbols("mu", means)
    with pytest.raises(ValueError, match="the limit is 12,000"):
        derive_characteristic_time(LatentModel(means).instance(0), means=symbols)
    formula = derive_characteristic_time(
        LatentModel(means).instance(0), means=np.where(means == 2, symbols, means)
    )
    assert (
        sympy.expand(formula.expression - sum(2 / symbols[arm, arm] ** 2 for arm in range(1, arm_count))) == 0
    )
