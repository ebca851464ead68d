"""Where simulated rewards come from."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from ...bounds import Family
from ...bounds.array_types import Booleans, Floats, Integers
from ...bounds.families.base import FamilyKernel
from ...bounds.jit import part
from ...bounds.jit.array_ops import fill
from ...bounds.jit.read_only import view_read_only
from ..components.log_weights import compute_masked_log_sum


class RewardSource(Protocol):
    @property
    def parameters(self) -> Floats:
        """The true arms' parameters. If it has no rows, the loop's caller supplies each reward."""
        ...

    def start_run(self, run: int, rng: Generator) -> None: ...

    def draw_reward(self, run: int, arm: int, rng: Generator) -> float: ...


@part
class TrueSource(NamedTuple):
    family: FamilyKernel
    parameters: Floats

    def start_run(self, run: int, rng: Generator) -> None:
        pass

    def draw_reward(self, run: int, arm: int, rng: Generator) -> float:
        return self.family.draw_reward(arm, self.parameters[arm], rng)


def create_true_source(family: Family, parameters: Floats) -> TrueSource:
    return TrueSource(family=view_read_only(family.kernel), parameters=np.array(parameters, order="C"))


@part
class ProposalSource(NamedTuple):
    """Rewards from a random proposal, with the importance weight of each run.

    Half of the runs switch to the true arms once the proposals' mean likelihood ratio R first reaches
    exp(`switch_log_ratio`). Without them some errors of an elimination stop would be missed: once the true
    state is eliminated, its own rewards lead to a wrong answer. A run's weight is the reciprocal of
    ½R now + ½R at that time.
    """

    family: FamilyKernel
    parameters: Floats
    proposals: Floats  # [proposal, arm, parameter]
    likelihood_terms: Floats  # [arm, proposal, term], with the truth as a last proposal
    all_proposals: Booleans
    switch_log_ratio: float
    log_weights: Floats  # the result, for each run
    log_ratios: Floats  # of each proposal to the truth, minus ln(number of proposals)
    proposal: Integers
    will_switch: Booleans
    log_ratio_at_switch: Floats  # NaN before it

    def start_run(self, run: int, rng: Generator) -> None:
        self.proposal[0] = int(rng.random() * len(self.proposals))
        self.will_switch[0] = rng.random() < 0.5
        fill(self.log_ratios, -np.log(len(self.proposals)))
        self.log_weights[run] = 0.0
        self.log_ratio_at_switch[0] = np.nan

    def draw_reward(self, run: int, arm: int, rng: Generator) -> float:
        has_crossed = self.log_ratio_at_switch[0] >= self.switch_log_ratio
        arms = self.parameters if has_crossed and self.will_switch[0] else self.proposals[self.proposal[0]]
        reward = self.family.draw_reward(arm, arms[arm], rng)
        terms = self.likelihood_terms[arm]
        true_log_likelihood = self.family.compute_log_likelihood(reward, terms[-1])
        if true_log_likelihood == -np.inf or self.log_weights[run] == -np.inf:
            self.log_weights[run] = -np.inf
            return reward
        for i in range(len(self.proposals)):
            self.log_ratios[i] += self.family.compute_log_likelihood(reward, terms[i]) - true_log_likelihood
        log_ratio = compute_masked_log_sum(self.log_ratios, self.all_proposals, True)
        if has_crossed:
            self.log_weights[run] = np.log(2) - np.logaddexp(log_ratio, self.log_ratio_at_switch[0])
        else:
            self.log_weights[run] = -log_ratio
            if log_ratio >= self.switch_log_ratio:
                self.log_ratio_at_switch[0] = log_ratio
        return reward


def create_proposal_source(
    family: Family, parameters: Floats, proposals: Floats, switch_log_ratio: float, run_count: int
) -> ProposalSource:
    terms = family.compute_likelihood_terms(np.concatenate([proposals, parameters[np.newaxis]]))
    return ProposalSource(
        *create_true_source(family, parameters),
        proposals=np.array(proposals, order="C"),
        likelihood_terms=np.array(terms.swapaxes(0, 1), order="C"),
        all_proposals=np.ones(len(proposals), bool),
        switch_log_ratio=float(switch_log_ratio),
        log_weights=np.zeros(run_count),
        log_ratios=np.zeros(len(proposals)),
        proposal=np.zeros(1, np.int64),
        will_switch=np.zeros(1, bool),
        log_ratio_at_switch=np.zeros(1),
    )
