"""Contexts that follow scipy distributions of each kind."""

import numpy as np
import pytest
from references import close, kl
from scipy import stats

from tstar.algorithms import LLPT, simulate
from tstar.bounds import LatentModel, population_bound
from tstar.figures import curve

MEANS = [[1, 0], [0, 1]]


def build_model(first, second):
    return LatentModel(MEANS, context=[first, second])


def build_histogram(counts):
    return stats.rv_histogram((counts, [0, 1, 2]))


# Two states' distributions, a context, and the likelihood ratio of the first state to the second in it.
CASES = {
    "array parameters": (stats.norm([0, 5], 1), stats.norm([1, 3], 1), [0, 5], np.exp(2.5)),
    "discrete array parameters": (stats.bernoulli([0.2, 0.5]), stats.bernoulli([0.4, 0.75]), [1, 0], 1),
    "one feature": (stats.norm([0]), stats.norm([1]), [0], np.exp(0.5)),
    "dirichlet": (stats.dirichlet([2, 1, 1]), stats.dirichlet([1, 2, 1]), [0.6, 0.3, 0.1], 2),
    "wishart": (stats.wishart(3, np.eye(2)), stats.wishart(3, 2 * np.eye(2)), np.eye(2), 8 * np.exp(-0.5)),
    "multinomial": (stats.multinomial(2, [0.5, 0.5]), stats.multinomial(2, [0.25, 0.75]), [2, 0], 4),
    "Normal": (stats.Normal(), stats.Normal(mu=1, sigma=1), 0, np.exp(0.5)),
    "Normal with arrays": (stats.Normal(mu=[0, 5], sigma=1), stats.norm([1, 3], 1), [0, 5], np.exp(2.5)),
    "Binomial": (stats.Binomial(n=2, p=0.5), stats.Binomial(n=2, p=0.25), 2, 4),
    "Mixture": (
        stats.Mixture([stats.Uniform(a=0, b=1), stats.Uniform(a=2, b=3)]),
        stats.uniform(0, 4),
        0.5,
        2,
    ),
}


@pytest.mark.parametrize(("first", "second", "context", "ratio"), CASES.values(), ids=CASES)
def test_one_context_gives_one_posterior(first, second, context, ratio):
    model = build_model(first, second)
    expected = np.array([ratio, 1]) / (ratio + 1)
    assert model.instance(0, context).shape == ()
    assert model.posterior(context) == close(expected)
    for batch_size in (1, 2, 3):  # A batch as long as the context must not be read along the wrong axis.
        assert model.posterior([context] * batch_size) == close(np.array([expected] * batch_size))


@pytest.mark.parametrize("name", ["array parameters", "dirichlet", "Normal", "Binomial"])
def test_a_population_can_be_simulated(name):
    model = build_model(*CASES[name][:2])
    study = simulate(model, None, LLPT(), delta=0.05, runs=200)
    assert study.mean > population_bound(model, delta=0.05, promise="posterior").value > 0


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (stats.norm(0, 1), stats.norm(1, 2), np.log(2) + 2 / 8 - 0.5),
        (stats.Normal(), stats.Normal(mu=1, sigma=2), np.log(2) + 2 / 8 - 0.5),
        (stats.norm(1e6, 1e-3), stats.norm(1e6 + 1e-3, 1e-3), 0.5),
        (stats.laplace(0), stats.laplace(0.3), 0.3 + np.exp(-0.3) - 1),
        (stats.expon(scale=1), stats.expon(scale=3), 1 / 3 - 1 + np.log(3)),
        (stats.poisson(1), stats.poisson(3), 2 - np.log(3)),
        (stats.binom(10, 0.2), stats.binom(10, 0.5), 10 * kl(0.2, 0.5)),
        (stats.Binomial(n=10, p=0.2), stats.Binomial(n=10, p=0.5), 10 * kl(0.2, 0.5)),
        (stats.uniform(0, 1), stats.uniform(0, 2), np.log(2)),
        (stats.uniform(0, 2), stats.uniform(0, 1), np.inf),
        (stats.poisson(1), stats.binom(100, 0.01), np.inf),
        (stats.cauchy(), stats.norm(), np.inf),
    ],
)
def test_divergences_match_closed_forms(first, second, expected):
    assert build_model(first, second).context.compute_divergences(0)[1] == close(expected, 1e-6)


@pytest.mark.parametrize(
    "distribution", [stats.Normal, stats.Normal(mu=0, sigma=-1), stats.gamma, [0.5, 0.5]]
)
def test_an_unusable_distribution_is_refused(distribution):
    with pytest.raises(ValueError, match=r"must hold a frozen scipy\.stats distribution"):
        build_model(stats.norm(), distribution)


BUILDERS = {
    "multivariate mean": lambda x: stats.multivariate_normal([x, 0]),
    "covariance": lambda x: stats.multivariate_normal([0, 0], [[1, x], [x, 1]]),
    "dirichlet": lambda x: stats.dirichlet([x, 1]),
    "multinomial": lambda x: stats.multinomial(3, [x, 1 - x]),
    "multivariate t": lambda x: stats.multivariate_t([0, 0], df=x),
    "long array": lambda x: stats.norm(np.insert(np.zeros(2000), 1000, x)),
    "histogram": lambda x: build_histogram([x, 1]),
    "frozen histogram": lambda x: build_histogram([x, 1])(),
    "listed values": lambda x: stats.rv_discrete(values=([0, 1], [x, 1 - x]))(),
    "Normal": lambda x: stats.Normal(mu=[0, x], sigma=1),
    "Mixture": lambda x: stats.Mixture([stats.Normal(), 2 * stats.Normal()], weights=[x, 1 - x]),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_the_description_changes_exactly_when_a_parameter_does(build):
    contexts, equal, different = (
        build_model(build(x), build(0.5)).context for x in (0.25, 0.25, 0.25 + 1e-12)
    )
    expected = equal.describe_parameters()
    contexts.compute_log_likelihood(contexts.draw(0, 3, np.random.default_rng(1)))
    with np.printoptions(precision=2):
        assert contexts.describe_parameters() == expected != different.describe_parameters()


def test_different_multivariate_contexts_have_different_provenance_digests():
    models = [
        build_model(stats.multivariate_normal([x, 0]), stats.multivariate_normal([0, 0])) for x in (1, 1, 2)
    ]
    first, equal, different = (curve(model, delta=[0.1, 0.01]).provenance.model_name for model in models)
    assert first == equal != different
