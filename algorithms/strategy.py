"""A sampling rule and a stopping rule, set up for a model. The simulator and the learner both start here."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..bounds import Bounded, Family, GaussianUnknownVariance, LatentModel, LinearBandit, Query
from ..bounds.array_types import Floats
from ..bounds.families.profile import ProfileFamily
from ..bounds.families.state_family import StateFamily
from ..bounds.jit.options import is_builtin
from ..bounds.models.bandit import create_placeholder_bandit
from ..bounds.models.base import Instance, Subject
from ..bounds.models.latent_instance import get_free_family
from ..bounds.oracle.profile_solver import check_profile_query
from ..bounds.oracle.state_tables import StateTables
from ..bounds.queries.base import resolve_query
from .linear_setting import LinearSetting
from .profile_setting import ProfileSetting
from .rules.base import Rule
from .rules.user_defined import RuleLike, resolve_rule
from .setting import FreeSetting, LatentSetting, Setting
from .stopping.base import Stop
from .stopping.e_value.rule import EValueStop
from .stopping.elimination import EliminationStop
from .stopping.user_defined import StopLike, resolve_stop


@dataclass(frozen=True, eq=False, kw_only=True)
class Strategy:
    query: Query
    rule: Rule
    stop: Stop
    model: Any  # what the algorithm assumes
    uses_states: bool
    _tables: dict[bytes, StateTables] = field(default_factory=dict)

    def create_setting(self, log_inverse_deltas: Floats, truth: Instance | None, context: Any) -> Setting:
        """Return the setting in a resolved `context`. Settings in one context share their tables."""
        model = self.model
        common = {
            "family": model.family,
            "query": self.query,
            "n_arms": model.n_arms,
            "log_inverse_deltas": log_inverse_deltas,
        }
        if isinstance(model, LinearBandit):
            return LinearSetting(**common, truth=truth, model=model)
        if isinstance(model.family, ProfileFamily):
            common["family"] = model.family.remove_shapes()
            return ProfileSetting(**common, truth=truth and truth.free())
        if not self.uses_states:
            return FreeSetting(**common, truth=truth and truth.free())
        context = context if model.context else None
        if (key := np.asarray(context).tobytes()) not in self._tables:
            self._tables[key] = StateTables(model, self.query, context)
        return LatentSetting(**common, truth=truth, tables=self._tables[key])

    def check_shared_trajectory(self, delta_count: int, consumer: str) -> None:
        """Raise a ValueError unless one trajectory, which `consumer` follows, can serve every δ."""
        for component in (self.rule, self.stop):
            if component.depends_on_delta and delta_count > 1:
                raise ValueError(f"{component!r} needs a trajectory for each δ, so {consumer} takes only one")

    def is_proven(self, setting: Setting) -> bool:
        """Return whether a proof covers the run. None covers a user's own family or stop."""
        is_covered = is_builtin(type(self.stop)) and is_builtin(type(setting.family))
        return is_covered and self.stop.is_proven(setting) and setting.includes_truth()


def build_strategy(
    subject: Subject,
    query: Query | None,
    rule: RuleLike | None,
    stop: StopLike | None,
    believed: Family | Subject | None = None,
) -> Strategy:
    """Validate the arguments of `simulate` or `Learner`, and fill in their defaults."""
    query = resolve_query(query, subject)
    rule = resolve_rule(rule)
    if subject.shape:
        raise ValueError(
            f"a strategy runs on one instance or model, but this is a batch of shape {subject.shape}"
        )
    model = _resolve_believed_model(subject.model, believed)
    if isinstance(model, LinearBandit):
        model.check_query(query)
    if (
        isinstance(subject, LinearBandit)
        and subject.items is not None
        and not isinstance(model, LinearBandit)
    ):
        raise ValueError("believed must be a family or a LinearBandit, since the items differ from the arms")
    if isinstance(model, LinearBandit) and rule.ignores_states:
        if model.items is not None:
            raise ValueError(
                f"{rule!r} treats the means as free, so it cannot compare items that differ from the arms: "
                "use a rule such as LinGapE or TrackAndStop"
            )
        model = model.free()
    if isinstance(model.family, StateFamily) and rule.ignores_states:
        model = create_placeholder_bandit(get_free_family(model.family), model.n_arms, arms=model.arms)
    uses_states = isinstance(model, LatentModel) and not rule.ignores_states
    if isinstance(model.family, ProfileFamily):
        check_profile_query(query, model.family)
    elif not uses_states:
        model.family.check_free()
        query.check_free(model.family)
    if stop is None:
        stop = rule.create_default_stop() or (EliminationStop() if uses_states else EValueStop())
    stop = resolve_stop(stop).for_rule(rule)
    return Strategy(query=query, rule=rule, stop=stop, model=model, uses_states=uses_states)


def _resolve_believed_model(true_model: Subject, believed: Family | Subject | None) -> Subject:
    if believed is None:
        return true_model
    model = believed
    if isinstance(believed, ProfileFamily):  # The algorithm then assumes free means, whatever the true model.
        model = create_placeholder_bandit(believed, true_model.n_arms, arms=true_model.arms)
    elif isinstance(believed, Family):
        model = true_model.replace(family=believed)
    if (
        not isinstance(model, Subject)
        or model.model is not model
        or model.n_arms != true_model.n_arms
        or model.shape
    ):
        raise ValueError(
            f"believed must be a family, or one model with {true_model.n_arms} arms, but is {believed!r}"
        )
    if model.n_items != true_model.n_items:
        raise ValueError(f"believed must have {true_model.n_items} items, but has {model.n_items}")
    if isinstance(model.family, Bounded):
        if not model.family.includes_family(true_model.family):
            raise ValueError(f"{model.family!r} cannot take all rewards of {true_model.family!r}")
    elif model.family.name != true_model.family.name and not (
        model.family.constant_variance or isinstance(model.family, GaussianUnknownVariance)
    ):
        raise ValueError(f"the {model.family.name} family cannot take {true_model.family.name} rewards")
    for labels in ("arms", "contexts"):
        true_names, names = getattr(true_model, labels, None), getattr(model, labels, None)
        if true_names and names and true_names != names and set(true_names) & set(names):
            raise ValueError(
                f"believed must list its {labels} as the true model does, {true_names}, but has {names}"
            )
    table_sizes = [getattr(getattr(each, "context", None), "size", None) for each in (true_model, model)]
    if (
        getattr(true_model, "context", None)
        and getattr(model, "context", None)
        and table_sizes[0] != table_sizes[1]
    ):
        raise ValueError("believed must have the same contexts as the true model, or none")
    return model
