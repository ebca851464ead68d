"""What a strategy has observed. The loop writes it, and rules receive a read-only view."""

from typing import Any, NamedTuple

import numpy as np

from ..bounds.array_types import Booleans, Floats, Integers
from ..bounds.families.base import FamilyKernel
from ..bounds.families.one_parameter import OneParameterKernel
from ..bounds.jit import part
from ..bounds.jit.array_ops import argmax, copy_into, fill
from ..bounds.jit.decorators import register_function
from ..bounds.solvers.linear_design import Design

NO_ANSWER = -1  # in the first entry of an encoded answer
_REFIT_PERIOD = 1024  # pulls, so that the rounding errors of rank-one updates do not accumulate


@part
class FreeHistory(NamedTuple):
    """The history with free means."""

    family: OneParameterKernel
    counts: Floats  # N
    means: Floats  # μ̂, and 0 before an arm's first pull
    sums: Floats
    sum_errors: Floats  # the rounding error of `sums`
    step_count: Integers
    tracked: Integers  # the encoded answer that the sampling rule targets, for traces

    writable_fields = ("tracked",)  # pyright: ignore[reportGeneralTypeIssues]

    @property
    def t(self) -> int:
        """The number of pulls so far."""
        return self.step_count[0]

    @property
    def initial_pull_count(self) -> int:
        """The number of round-robin pulls before the rules are first called."""
        return len(self.counts)

    def reset(self, log_prior: Floats) -> None:
        _reset_statistics(self)

    def observe(self, arm: int, reward: float) -> bool:
        _update_statistics(self, arm, reward)
        return True

    def compute_max_log_ratio(self, arm: int, threshold: float) -> float:
        """Return the largest N·d(μ̂, q) in the arm's confidence interval at `threshold`."""
        return threshold

    def write_log_posterior(self, row: Floats) -> None:
        pass


@part
class ProfileHistory(NamedTuple):
    """The history with free means, if the family's kernel estimates each arm's shape."""

    family: Any  # an `Estimator`, which shares `counts` and `means`
    counts: Floats
    means: Floats
    sums: Floats
    sum_errors: Floats
    step_count: Integers
    tracked: Integers

    writable_fields = ("tracked",)  # pyright: ignore[reportGeneralTypeIssues]

    @property
    def t(self) -> int:
        return self.step_count[0]

    @property
    def initial_pull_count(self) -> int:
        return len(self.counts)

    def reset(self, log_prior: Floats) -> None:
        _reset_statistics(self)
        self.family.reset()

    def observe(self, arm: int, reward: float) -> bool:
        previous_mean = self.means[arm]
        _update_statistics(self, arm, reward)
        self.family.observe(arm, reward, previous_mean)
        return True

    def compute_max_log_ratio(self, arm: int, threshold: float) -> float:
        return self.family.compute_max_log_ratio(arm, threshold)

    def write_log_posterior(self, row: Floats) -> None:
        pass


@part
class LatentHistory(NamedTuple):
    """The history on a latent model."""

    family: FamilyKernel
    counts: Floats
    means: Floats
    sums: Floats
    sum_errors: Floats
    step_count: Integers
    tracked: Integers
    state_means: Floats  # [state, arm]
    state_parameters: Floats  # [state, arm, parameter]
    likelihood_terms: Floats  # [arm, state, term]
    correct: Booleans  # [state, answer]
    log_likelihood: Floats  # ℓ, of the rewards alone; −∞ in a state that the context or a reward rules out
    log_prior: Floats  # given the context
    log_posterior: Floats  # ℓ + log_prior, not normalized
    likeliest_state: Integers
    most_probable_state: Integers

    writable_fields = ("tracked",)  # pyright: ignore[reportGeneralTypeIssues]

    @property
    def t(self) -> int:
        return self.step_count[0]

    @property
    def initial_pull_count(self) -> int:
        return 0

    @property
    def likeliest(self) -> int:
        """The maximum-likelihood state."""
        return self.likeliest_state[0]

    @property
    def most_probable(self) -> int:
        """The MAP state."""
        return self.most_probable_state[0]

    def compute_state_divergence(self, state: int, other_state: int, arm: int) -> float:
        return self.family.compute_kl(
            arm, self.state_parameters[state, arm], self.state_parameters[other_state, arm]
        )

    def is_plausible(self, state: int, radius: float) -> bool:
        """Return whether the state's log-likelihood is within `radius` of the largest."""
        return self.log_likelihood[self.likeliest] - self.log_likelihood[state] <= radius

    def find_decisive_arm(self, state: int, answer: int) -> int:
        """Return an arm with an infinite divergence from `state` to a remaining alternative, or −1."""
        for other in range(len(self.log_likelihood)):
            if not self.correct[other, answer] and self.log_likelihood[other] > -np.inf:
                for arm in range(len(self.counts)):
                    if self.compute_state_divergence(state, other, arm) == np.inf:
                        return arm
        return -1

    def reset(self, log_prior: Floats) -> None:
        _reset_statistics(self)
        copy_into(self.log_prior, log_prior)
        copy_into(self.log_posterior, log_prior)
        for state in range(len(log_prior)):
            self.log_likelihood[state] = 0.0 if log_prior[state] > -np.inf else -np.inf
        self.likeliest_state[0] = argmax(self.log_likelihood)
        self.most_probable_state[0] = argmax(log_prior)

    def observe(self, arm: int, reward: float) -> bool:
        """Add a reward, and return whether any state can still explain the history."""
        _update_statistics(self, arm, reward)
        likeliest, max_likelihood = 0, -np.inf
        most_probable, max_posterior = 0, -np.inf
        terms = self.likelihood_terms[arm]
        for state in range(len(self.log_likelihood)):
            likelihood = self.log_likelihood[state] + self.family.compute_log_likelihood(reward, terms[state])
            posterior = likelihood + self.log_prior[state]
            self.log_likelihood[state] = likelihood
            self.log_posterior[state] = posterior
            if likelihood > max_likelihood:
                likeliest, max_likelihood = state, likelihood
            if posterior > max_posterior:
                most_probable, max_posterior = state, posterior
        self.likeliest_state[0] = likeliest
        self.most_probable_state[0] = most_probable
        return max_likelihood > -np.inf

    def write_log_posterior(self, row: Floats) -> None:
        copy_into(row, self.log_posterior)


@part
class LinearHistory(NamedTuple):
    """The history on a linear model. The estimate exists once every arm has been pulled, and is 0 before."""

    family: OneParameterKernel
    counts: Floats
    means: Floats  # each arm's own sample mean
    sums: Floats
    sum_errors: Floats
    step_count: Integers
    tracked: Integers
    design: Design  # for the counts
    predictions: Floats  # the least-squares mean of each point of `design`, starting with the arms
    item_means: Floats  # a view of `predictions`
    covariances: Floats  # scratch

    writable_fields = ("tracked",)  # pyright: ignore[reportGeneralTypeIssues]

    @property
    def t(self) -> int:
        return self.step_count[0]

    @property
    def initial_pull_count(self) -> int:
        return len(self.counts)

    def reset(self, log_prior: Floats) -> None:
        _reset_statistics(self)
        fill(self.predictions, 0.0)

    def observe(self, arm: int, reward: float) -> bool:
        _update_statistics(self, arm, reward)
        update_count = self.t - self.initial_pull_count
        if update_count < 0:
            return True
        if update_count % _REFIT_PERIOD == 0:
            self.design.factorize(self.counts)
            self.design.fill_predictions(self.means, self.predictions)
        else:
            self.design.add_pull(arm, reward, self.predictions, self.covariances)
        return True

    def write_log_posterior(self, row: Floats) -> None:
        pass


type History = FreeHistory | ProfileHistory | LatentHistory | LinearHistory


def allocate_statistics(arm_count: int, answer_size: int) -> dict[str, np.ndarray]:
    """Return the fields that all histories have, apart from `family`."""
    statistics = {name: np.zeros(arm_count) for name in ("counts", "means", "sums", "sum_errors")}
    return statistics | {"step_count": np.zeros(1, np.int64), "tracked": np.zeros(answer_size, np.int64)}


@register_function
def _reset_statistics(history: History) -> None:
    for arm in range(len(history.counts)):
        history.counts[arm] = history.means[arm] = history.sums[arm] = history.sum_errors[arm] = 0.0
    history.step_count[0] = 0
    fill(history.tracked, NO_ANSWER)


@register_function
def _update_statistics(history: History, arm: int, reward: float) -> None:
    # Kahan summation: with a large common offset, a plain sum would round the rewards' noise away.
    previous_sum = history.sums[arm]
    increment = reward + history.sum_errors[arm]
    total = previous_sum + increment
    count = history.counts[arm] + 1
    history.means[arm] = total / count
    history.counts[arm] = count
    history.sums[arm] = total
    history.sum_errors[arm] = increment - (total - previous_sum)
    history.step_count[0] += 1
