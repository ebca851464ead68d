"""Latent bandits: the means are one of finitely many known rows (Mwai, Carlsson and Johansson, 2023)."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Floats
from ..families import Family
from ..families.categorical import Categorical
from ..families.state_family import StateFamily
from ..labels import align_by_label, is_pandas, resolve_arm_axis, resolve_axis, resolve_index, validate_names
from ..queries import BestArm, Query
from ..queries.base import resolve_query
from ..validation import to_float_array, validate_probabilities
from .bandit import resolve_family
from .base import Subject
from .contexts import Contexts, ContextTable, build_contexts
from .latent_instance import LatentInstance

_MAX_PRINTED_MEANS = 200

type ContextualMeans = Mapping[Any, ArrayLike] | Callable[[Any], ArrayLike]


class LatentModel(Subject):
    """A prior over states, a row of means for each state, and optionally a context that depends on the state.

    Parameters
    ----------
    means : array_like of shape (..., states, arms), mapping or callable
        The mean rewards. Leading axes are a batch, and a data frame's labels name the states and arms. Means
        that depend on the context are a mapping from each context's name to a table, or a function from a
        context's name, index or value to a table.
    family : Family, optional
        The kind of reward distribution. The default is ``Gaussian(sigma=1)``, whose `sigma` may be a table
        like `means`. For categorical rewards, use `from_distributions`.
    prior : array_like of shape (states,) or mapping, optional
        The probability of each state. The default is uniform.
    context : array_like of shape (states, contexts), sequence or mapping, optional
        p(x | s), as a table or as one scipy distribution for each state.
    arms, states, contexts : iterable, optional
        Names. Labeled input is matched to them.
    query : Query, optional
        The query that is used wherever no other is given. The default is ``BestArm()``.

    Attributes
    ----------
    means : ndarray, dict or callable
        The means. `get_means` returns the table for one context.
    prior : ndarray of shape (states,)
        The probability of each state.
    context : Contexts or None
        The distribution of the context.
    states, contexts : tuple of str or None
        The names of the states and of the contexts.
    n_states : int
        The number of states.
    depends_on_context : bool
        Whether the means depend on the context.
    """

    def __init__(
        self,
        means: ArrayLike | ContextualMeans,
        family: Family | None = None,
        *,
        prior: ArrayLike | Mapping[Any, float] | None = None,
        context: ArrayLike | Iterable[Any] | Contexts | None = None,
        arms: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
        contexts: Iterable[object] | None = None,
        query: Query | None = None,
    ) -> None:
        self.family = resolve_family(family)
        self.family.check_latent()
        self.depends_on_context = callable(means) or isinstance(means, Mapping)
        contexts = validate_names("contexts", contexts)
        field, table = _get_first_table(means, context, contexts)
        table, arms = resolve_arm_axis(table, arms)
        table, states = resolve_axis("means", table, "states", states, -2)
        first_means = self._validate_means(field, table)
        self.shape = first_means.shape[:-2]
        self.n_states, self.n_arms = first_means.shape[-2:]
        self.arms = validate_names("arms", arms, self.n_arms)
        self.states = validate_names("states", states, self.n_states)
        self.family = self.family.for_arms(self.arms)
        if isinstance(self.family, StateFamily):
            self.family = self.family.for_labels(self.states, self.arms)

        if prior is None:
            prior = np.full(self.n_states, 1 / self.n_states)
        self.prior = validate_probabilities("prior", align_by_label("prior", prior, self.states))
        if self.prior.shape != (self.n_states,):
            raise ValueError(f"prior has shape {self.prior.shape}, but the model has {self.n_states} states")
        self.context = build_contexts(align_by_label("context", context, self.states), contexts)
        self.contexts = self.context.names if self.context else None
        if self.context and self.context.n_states != self.n_states:
            raise ValueError(
                f"context covers {self.context.n_states} states, but the model has {self.n_states}"
            )
        self.means: Any = first_means
        if callable(means) or isinstance(means, Mapping):
            # Each context's table is matched to the first one's labels, which `arms` or `states` may rename.
            self._axis_labels = {
                axis: resolve_axis("means", table, "means", None, axis)[1] or names
                for axis, names in ((-2, self.states), (-1, self.arms))
            }
            self.means = self._tabulate_means(means)
        self.query = resolve_query(BestArm() if query is None else query, self)

    @classmethod
    def from_distributions(cls, values: ArrayLike, probabilities: ArrayLike, **options: Any) -> LatentModel:
        """Return a model with categorical rewards, such as ratings.

        Parameters
        ----------
        values : array_like of shape (values,)
            The possible rewards.
        probabilities : array_like of shape (..., states, arms, values)
            The probability of each value. It may be a data frame with the index (state, arm) and a column for
            each value, or a list with a data frame for each state. Their labels are matched.
        **options
            The constructor's `prior`, `context`, `arms`, `states`, `contexts` and `query`.

        Returns
        -------
        LatentModel
        """
        if isinstance(probabilities, Mapping) or callable(probabilities):
            raise ValueError("probabilities must be an array or a data frame: name its rows with states=")
        tables: Any = probabilities
        if is_pandas(tables) and tables.index.nlevels == 2:
            state_labels = tables.index.get_level_values(0).unique().to_series()
            state_labels, options["states"] = resolve_axis(
                "probabilities", state_labels, "states", options.get("states"), -1
            )
            tables = [tables.xs(label) for label in state_labels]
        tables, options["arms"] = resolve_axis("probabilities", tables, "arms", options.get("arms"), -2)
        value_labels = tuple(map(str, to_float_array("values", values).flat))
        family = Categorical(values, align_by_label("probabilities", tables, value_labels, -1))
        return cls(family.means, family, **options)

    def _validate_means(self, field: str, means: ArrayLike) -> Floats:
        array = to_float_array(field, means)
        if array.ndim < 2:
            raise ValueError(f"{field} must have a row for each state; one list of means is a Bandit")
        return self.family.check_means(field, array)

    def _validate_context_means(self, field: str, means: ArrayLike) -> Floats:
        """Validate one context's table, and put it in the model's order of states and arms."""
        for axis, labels in self._axis_labels.items():
            means = align_by_label(field, means, labels, axis)
        array = self._validate_means(field, means)
        if array.shape != (expected := (*self.shape, self.n_states, self.n_arms)):
            raise ValueError(f"{field} has shape {array.shape}, but other contexts give {expected}")
        return array

    def _tabulate_means(self, means: ContextualMeans) -> ContextualMeans:
        """Return a validated table for each context, or the function itself if there is no table of them."""
        if not isinstance(self.context, ContextTable):
            if not callable(means):
                raise ValueError("means for each context by name need a table of contexts; give a function")
            return means
        labels = [self.context.get_label(index) for index in range(self.context.size)]
        if callable(means):
            tables = map(means, labels)
        elif self.contexts or set(map(str, means)) == set(map(str, labels)):
            tables = align_by_label("means", means, self.contexts)
        else:
            raise ValueError(f"means is labeled {list(means)}, so contexts must name the columns of context")
        return {
            label: self._validate_context_means(f"means[{label!r}]", table)
            for label, table in zip(labels, tables, strict=True)
        }

    def get_means(self, context: Any) -> Floats:
        """Return the means in one resolved context, of shape (..., states, arms)."""
        if not self.depends_on_context:
            return self.means
        if context is None or not self.context:
            raise ValueError("this model's means depend on the context, so a context must be given")
        label = self.context.get_label(context)
        if isinstance(self.means, dict):
            return self.means[label]
        return self._validate_context_means(f"means({label!r})", self.means(label))

    @cached_property
    def shared_parameters(self) -> Floats:
        """The arms' parameters in every state, for all instances, if the means depend on no context."""
        return self.family.build_parameters(self.means)

    def stack_means(self, contexts: Any, batch_shape: tuple[int, ...]) -> Floats:
        """Return means that broadcast to (*batch_shape, states, arms), for a batch of resolved contexts."""
        if not (batch_shape and self.depends_on_context):
            return self.get_means(contexts)
        if self.shape:
            raise ValueError(
                "a batch of models whose means depend on the context takes one context at a time"
            )
        flat_contexts = contexts.reshape(-1, *contexts.shape[len(batch_shape) :])
        tables = np.empty((len(flat_contexts), self.n_states, self.n_arms))
        if callable(self.means):
            self._fill_means(flat_contexts, tables)
        else:
            tables[:] = list(map(self.get_means, flat_contexts))
        return tables.reshape(*batch_shape, self.n_states, self.n_arms)

    def _fill_means(self, contexts: np.ndarray, tables: Floats) -> None:
        """Call the function for each context. Validation takes longer than a call, so it is done in bulk."""
        shape = tables.shape[1:]
        for index, context in enumerate(contexts):
            table = self.means(context)
            if type(table) is list and all(type(row) is list for row in table):
                table = to_float_array("means", table)
            if type(table) is not np.ndarray or table.shape != shape or table.dtype.kind not in "fiu":
                table = self._validate_context_means(f"means({context!r})", table)
            tables[index] = table
        try:
            self.family.check_means("means", tables)
        except ValueError:
            for context, table in zip(contexts, tables, strict=True):  # Raise with the invalid context.
                self._validate_context_means(f"means({context!r})", table)
            raise

    @property
    def model(self) -> LatentModel:
        """A latent model is its own model."""
        return self

    def instance(self, state: int | str, context: Any = None) -> LatentInstance:
        """Return the instance with this true state and observed context.

        Parameters
        ----------
        state : str or int
            The state's name or index.
        context : str, int or array_like, optional
            The context's name or index, or a value of its distributions. An array of contexts gives a batch.

        Returns
        -------
        LatentInstance

        Raises
        ------
        ValueError
            If an integer is the name of one state or context and the index of another.
        """
        state_index = resolve_index("state", state, self.states, self.n_states)
        return LatentInstance(self, state_index, self.resolve_context(context))

    def instance_at(self, state_index: int, context: Any = None) -> LatentInstance:
        """Return an instance by position: integers are always indices, and never names.

        Parameters
        ----------
        state_index : int
            The state's index.
        context : int or array_like, optional
            The context's index in the table, or a value of its distributions, or an array of either.

        Returns
        -------
        LatentInstance
        """
        if context is not None:
            context = self._require_context(context).resolve(context, by_index=True)
        return LatentInstance(self, state_index, context)

    def instances(self) -> list[LatentInstance]:
        """Return an instance for each state and, with a table of contexts, each context possible in it."""
        if isinstance(self.context, ContextTable):
            return [LatentInstance(self, *pair) for pair in np.argwhere(self.context.table > 0).tolist()]
        return [LatentInstance(self, state) for state in range(self.n_states)]

    def replace(self, **changes: Any) -> LatentModel:
        """Return a copy with some of the constructor's arguments changed."""
        fields = ("means", "family", "prior", "context", "arms", "states", "query")
        return self._share_source(LatentModel(**{field: getattr(self, field) for field in fields} | changes))

    def _require_context(self, context: object) -> Contexts:
        if not self.context:
            raise ValueError(f"context {context!r} was given, but the model has no contexts")
        return self.context

    def resolve_context(self, context: Any) -> Any:
        """Convert a user's context to its index in the table, or to its value. None stays None."""
        return None if context is None else self._require_context(context).resolve(context)

    def compute_context_log_likelihood(self, context: Any) -> Floats:
        """Return ln p(x | s) for each state, for a resolved context. It is 0 if `context` is None."""
        if context is None:
            return np.zeros(self.n_states)
        return self._require_context(context).compute_log_likelihood(context)

    def parse_context(self, context: Any) -> tuple[Any, Floats]:
        """Return a user's context resolved, and ln p(x | s) for each state."""
        context = self.resolve_context(context)
        return context, self.compute_context_log_likelihood(context)

    def posterior(self, context: Any = None, history: Iterable[tuple[int | str, float]] = ()) -> Floats:
        """Return p(s | x, history).

        Parameters
        ----------
        context : str, int or array_like, optional
            The observed context, as `instance` takes it.
        history : iterable of (arm, reward)
            The pulls so far. An arm is a name or an index.

        Returns
        -------
        ndarray of shape (..., states)
        """
        context, log_weights = self.parse_context(context)
        with np.errstate(divide="ignore"):
            log_weights = log_weights + np.log(self.prior)
        if history := list(history):
            arms = np.array([resolve_index("arm", arm, self.arms, self.n_arms) for arm, _ in history])
            rewards = self.family.check_rewards([reward for _, reward in history])
            parameters = self.family.build_parameters(self.stack_means(context, log_weights.shape[:-1]))
            log_weights = log_weights + self.family.compute_log_likelihood(parameters, arms, rewards)
        max_log_weight = log_weights.max(axis=-1, keepdims=True)
        if np.isneginf(max_log_weight).any():
            raise ValueError("the context and the history are impossible in every state")
        weights = np.exp(log_weights - max_log_weight)
        weights /= weights.sum(axis=-1, keepdims=True)
        return weights * np.ones((*self.shape, 1))

    def __repr__(self) -> str:
        if self.depends_on_context or self.means.size > _MAX_PRINTED_MEANS:
            family = f"<{self.family.name}>" if isinstance(self.family, StateFamily) else self.family
            return f"LatentModel(<{self.n_states} states, {self.n_arms} arms>, {family})"
        prior = f", prior={self.prior.tolist()}" if np.ptp(self.prior) else ""
        context = f", context={self.context}" if self.context else ""
        return f"LatentModel({self.means.tolist()}, {self.family}{prior}{context})"


def _get_first_table(means: Any, context: object, names: Iterable[object] | None) -> tuple[str, Any]:
    """Return a field name and the means in some context, which give the model's size and labels."""
    if not callable(means) and not isinstance(means, Mapping):
        return "means", means
    contexts = build_contexts(context, names)
    if not contexts:
        raise ValueError("means depend on the context, so context must give p(x | s)")
    if isinstance(means, Mapping):
        label, table = next(iter(means.items()), (None, None))
    else:
        label = contexts.get_label(contexts.draw(0, 1, np.random.default_rng(0))[0])
        table = means(label)
    return f"means[{label!r}]" if isinstance(contexts, ContextTable) else "means", table
