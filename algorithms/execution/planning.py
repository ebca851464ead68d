"""The division of a study's runs into blocks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...bounds import Bandit, OneParameterFamily
from ...bounds.array_types import Floats, Integers
from ...bounds.models.base import Subject
from ..fingerprint import compute_fingerprint
from ..setting import FreeSetting, Setting
from ..strategy import Strategy
from .run_blocks import Block
from .run_groups import Population, RunGroup, can_vary_truth, draw_population
from .run_tables import RunContexts
from .step_estimates import (
    MAX_BLOCK_MEANS,
    compute_default_max_steps,
    estimate_batch_step_counts,
    estimate_step_count,
)

_TARGET_BLOCK_STEPS = 1e6
_MIN_BLOCK_COUNT = 16
_MIN_SHARING_MEMBERS = 32  # With fewer members, separate loops take less time than compiling a shared one.
_MAX_SHARED_MEANS = 10_000_000  # members × runs × arms, since each run stores its means


class RunOptions(NamedTuple):
    log_inverse_deltas: Floats
    member_count: int
    run_count: int
    seed: int
    max_steps: int | None
    pulls: bool
    trace: bool


class Plan(NamedTuple):
    """The work for one member of the batch."""

    population: Population
    blocks: list[Block]
    max_steps: int
    stop_description: str
    is_proven: bool
    fingerprint: str


def plan_runs(subject: Subject, strategy: Strategy, member: int, options: RunOptions) -> Plan:
    if options.trace:
        strategy.check_shared_trajectory(len(options.log_inverse_deltas), "a trace")
    population = draw_population(subject, strategy, options.run_count, options.seed, member)
    settings = [
        strategy.create_setting(
            options.log_inverse_deltas, group.truth, getattr(group.truth, "context", None)
        )
        for group in population.groups
    ]
    step_counts = [
        estimate_step_count(strategy, setting, group, population.contexts, options.max_steps)
        for group, setting in zip(population.groups, settings, strict=True)
    ]
    max_steps = options.max_steps or compute_default_max_steps(max(step_counts), subject.n_arms)
    blocks = []
    for group, setting, step_count in zip(population.groups, settings, step_counts, strict=True):
        block = _create_block(setting, strategy, options, member, group, max_steps)
        blocks.extend(_split_block(block, _select_block_size(block, step_count, options)))
    is_proven = all(map(strategy.is_proven, settings))
    if strategy.uses_states and strategy.model is not subject.model:
        is_proven = is_proven and all(map(_includes_truths, settings, population.groups, strict=True))
    fingerprint = compute_fingerprint(subject, strategy.query)
    return Plan(population, blocks, max_steps, strategy.stop.describe(settings[0]), is_proven, fingerprint)


def _includes_truths(setting: Setting, group: RunGroup) -> bool:
    """Return whether the believed model has a possible state with the true distributions in every run."""
    if not group.contexts:
        return True  # `Strategy.is_proven` has checked the one instance.
    states = setting.states
    means = group.contexts.state_means
    parameters = states.parameters if means is None else states.family.build_parameters(means)
    is_true = (parameters == group.contexts.true_parameters[:, np.newaxis]).all(axis=(2, 3))
    return bool((is_true & states.possible).any(axis=1).all())


def _split_block(block: Block, size: int) -> Iterator[Block]:
    """Divide the runs, and also the δs if the rule or the stop depends on δ."""
    parts = [block]
    if block.rule.depends_on_delta or block.stop.depends_on_delta:
        values = block.setting.log_inverse_deltas
        columns = [slice(i, i + 1) for i in range(len(values))]
        parts = [
            replace(block, columns=column, setting=replace(block.setting, log_inverse_deltas=values[column]))
            for column in columns
        ]
    for part in parts:
        yield from (part.select_runs(slice(start, start + size)) for start in range(0, len(block.runs), size))


def plan_shared_runs(
    subjects: Sequence[Subject], strategy: Strategy, options: RunOptions
) -> list[Plan] | None:
    """Plan bandits that differ only in their means as blocks of one loop, or return None for other subjects.

    `strategy` is that of the first. The first plan holds all blocks.
    """
    first = subjects[0]
    bandits = [
        each
        for each in subjects
        if type(each) is Bandit
        and (each.family, each.query, each.arms, each.n_arms)
        == (first.family, first.query, first.arms, first.n_arms)
    ]
    if (
        not _MIN_SHARING_MEMBERS <= len(bandits) == len(subjects)
        or len(bandits) * options.run_count * first.n_arms > _MAX_SHARED_MEANS
        or not isinstance(first.family, OneParameterFamily)
        or not can_vary_truth(strategy, is_truth_a_state=False)
        or options.trace
    ):
        return None
    setting = strategy.create_setting(options.log_inverse_deltas, bandits[0], None)
    if type(setting) is not FreeSetting:
        return None
    batch = bandits[0].replace(means=np.array([each.means for each in bandits]))
    step_counts = estimate_batch_step_counts(setting, batch, options.max_steps)
    limits = [
        options.max_steps or compute_default_max_steps(count, first.n_arms) for count in step_counts.tolist()
    ]
    members, runs = np.divmod(np.arange(len(bandits) * options.run_count), options.run_count)
    group = RunGroup(runs, bandits[0], None, RunContexts(batch.parameters[members], None, None))
    block = _create_block(setting, strategy, options, members, group, np.array(limits)[members])
    blocks = list(_split_block(block, _select_block_size(block, float(step_counts.mean()), options)))
    shared = Plan(
        Population(None, None, []), [], 0, strategy.stop.describe(setting), strategy.is_proven(setting), ""
    )
    plans = [
        shared._replace(max_steps=limit, fingerprint=compute_fingerprint(bandit, strategy.query))
        for bandit, limit in zip(bandits, limits, strict=True)
    ]
    plans[0] = plans[0]._replace(blocks=blocks)
    return plans


def _create_block(
    setting: Setting,
    strategy: Strategy,
    options: RunOptions,
    member: int | Integers,
    group: RunGroup,
    max_steps: int | Integers,
) -> Block:
    return Block(
        setting=setting,
        rule=strategy.rule,
        stop=strategy.stop,
        seed=options.seed,
        member=member,
        runs=group.runs,
        columns=slice(None),
        log_priors=group.log_priors,
        contexts=group.contexts,
        max_steps=max_steps,
        pulls=options.pulls,
        trace=options.trace,
        study_run_count=options.member_count * options.run_count,
    )


def _select_block_size(block: Block, step_count: float, options: RunOptions) -> int:
    setting = block.setting
    size = min(
        _TARGET_BLOCK_STEPS / (step_count + setting.n_arms),
        options.member_count * options.run_count / _MIN_BLOCK_COUNT,
    )
    if block.contexts:
        size = min(size, MAX_BLOCK_MEANS / (setting.n_arms * max(len(setting.log_prior), 1)))
    return math.ceil(size)
