"""The optimal strategy as a sampling rule, which solves each setting on first use."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

from ...bounds.models.contexts import ContextTable
from ...bounds.validation import validate_fraction, validate_integer
from ..setting import Setting
from .policy import Policy
from .policy_components import PolicyRule
from .problem import Problem, create_problem_key
from .refinement import MAX_NODE_COUNT, Effort, Refinement

_DEFAULT_TOLERANCE = 0.05
_DEFAULT_NODE_COUNT = 20_000
_MAX_CACHED_POLICIES = 64

_cached_policies: dict[tuple[object, ...], Policy] = {}
_cache_lock = Lock()  # The blocks of a study run on threads, and share their settings.


@dataclass(frozen=True)
class OptimalRule(PolicyRule):
    """Pull the arm that dynamic programming finds best for the model, the context and δ.

    Its default stop is calibrated by simulation, and not proven. The rule that `compute_optimal_strategy`
    returns holds its tables. Any other model or δ is solved when it is first simulated.

    Parameters
    ----------
    tolerance : float, default 0.05
        The relative distance from the lower bound at which refinement ends.
    max_nodes : int, default 20000
        The largest size of a table.
    """

    tolerance: float = _DEFAULT_TOLERANCE
    max_nodes: int = _DEFAULT_NODE_COUNT
    _policies: tuple[tuple[tuple[object, ...], Policy], ...] = field(default=(), init=False, repr=False)

    name = "optimal"

    def __post_init__(self) -> None:
        object.__setattr__(self, "tolerance", validate_fraction("tolerance", self.tolerance))
        object.__setattr__(
            self, "max_nodes", validate_integer("max_nodes", self.max_nodes, 1, MAX_NODE_COUNT)
        )

    def with_policies(self, policies: Mapping[tuple[object, ...], Policy]) -> OptimalRule:
        """Return a copy that uses `policies`, whose keys come from `create_problem_key`."""
        rule = OptimalRule(self.tolerance, self.max_nodes)
        object.__setattr__(rule, "_policies", tuple(policies.items()))
        return rule

    def plan_refinement(self, setting: Setting) -> Refinement:
        """Return the plan for solving `setting`, or raise a ValueError if it is beyond a limit."""
        check_contexts(setting.truth and getattr(setting.truth.model, "context", None))
        problem = Problem(setting.states, setting.query, float(setting.log_inverse_deltas[0]))
        return Refinement(problem, self.tolerance, self.max_nodes)

    def get_policy(self, setting: Setting) -> Policy:
        """Return the policy for `setting`, solving for it if it is new."""
        key = create_problem_key(setting.states, setting.log_inverse_deltas[0])
        if policy := dict(self._policies).get(key):
            return policy
        key = (*key, self.tolerance, self.max_nodes)
        with _cache_lock:
            if key not in _cached_policies:
                refinement = self.plan_refinement(setting)
                with ThreadPoolExecutor(1) as executor:
                    solution = refinement.solve(Effort(), executor)
                if len(_cached_policies) == _MAX_CACHED_POLICIES:
                    del _cached_policies[next(iter(_cached_policies))]
                _cached_policies[key] = solution.calibrated.policy
            return _cached_policies[key]


def check_contexts(contexts: object) -> None:
    """Raise a ValueError if a model's `contexts` are distributions, each of whose values needs a table."""
    if contexts is not None and not isinstance(contexts, ContextTable):
        raise ValueError(
            "the optimal strategy solves a problem for each context, so context must be a table of p(x | s), "
            "not a distribution for each state"
        )
