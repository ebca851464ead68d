"""The search for the multipliers. Any multipliers give a valid bound, so nothing here affects a proof."""

import numpy as np

from ...bounds.array_types import Floats

_MIN_MULTIPLIER_RATIO = 1e-4  # so that the multiplier of a slack constraint can recover
_TRUST_RATIO = 1.3


class MultiplierAscent:
    """Maximizes the concave dual function, whose supergradient is each state's error minus `delta`.

    Multiplicative steps stall at a kink, so after `multiplicative_step_count` it uses cutting planes.
    """

    def __init__(
        self, multipliers: Floats, delta: float, multiplicative_step_count: int, max_step_size: float
    ) -> None:
        self._delta = delta
        self._multiplicative_step_count = multiplicative_step_count
        self._max_step_size = max_step_size
        self._points = [multipliers]
        self._dual_values: list[float] = []
        self._gradients: list[Floats] = []
        self._step_sizes = np.full(len(multipliers), self._max_step_size)

    def take_step(self, root_value: float, errors: Floats) -> Floats:
        """Record the table's value and errors at the latest multipliers, and return the next ones."""
        self._dual_values.append(root_value - self._delta * self._points[-1].sum())
        self._gradients.append(errors - self._delta)
        if len(self._gradients) <= self._multiplicative_step_count:
            multipliers = self._rescale_multipliers(errors)
        else:
            multipliers = self._maximize_planes()
        self._points.append(np.maximum(multipliers, _MIN_MULTIPLIER_RATIO * multipliers.max()))
        return self._points[-1]

    def select_multipliers(self) -> Floats:
        """Return the latest multipliers, or the best once there are enough steps to compare."""
        if len(self._gradients) <= self._multiplicative_step_count:
            return self._points[-1]
        return self._points[self._find_best_step()]

    def _find_best_step(self) -> int:
        # A step's dual value is too high until its arms converge, so use the minimum over all planes.
        points = np.array(self._points[: len(self._gradients)])
        return int((points @ np.transpose(self._gradients) + self._list_intercepts()).min(axis=1).argmax())

    def _list_intercepts(self) -> Floats:
        return self._dual_values - np.vecdot(self._gradients, self._points[: len(self._gradients)])

    def _rescale_multipliers(self, errors: Floats) -> Floats:
        if len(self._gradients) > 1:
            has_overshot = self._gradients[-1] * self._gradients[-2] < 0
            self._step_sizes = np.minimum(
                self._step_sizes * np.where(has_overshot, 0.5, 1.2), self._max_step_size
            )
        return self._points[-1] * np.clip(errors / self._delta, 1 / np.e, np.e) ** self._step_sizes

    def _maximize_planes(self) -> Floats:
        """Maximize the least of the tangent planes, within a box around the best multipliers."""
        from scipy.optimize import linprog

        center = self._points[self._find_best_step()]
        scale = center.max()  # The variables are multipliers / scale, followed by the dual value.
        max_ratios = np.maximum(center / scale * _TRUST_RATIO, (_TRUST_RATIO - 1) / 10)
        result = linprog(
            np.append(np.zeros(len(center)), -1),
            A_ub=np.column_stack([-scale * np.array(self._gradients), np.ones(len(self._gradients))]),
            b_ub=self._list_intercepts(),
            bounds=[*zip(center / scale / _TRUST_RATIO, max_ratios, strict=True), (None, None)],
            method="highs",
        )
        return scale * result.x[:-1] if result.success else center
