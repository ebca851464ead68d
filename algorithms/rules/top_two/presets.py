"""The published top-two rules. Each fixes some options of `TopTwo`."""

from dataclasses import dataclass, fields
from typing import ClassVar

from ...setting import Setting
from ..base import Rule
from .rule import TopTwo, TopTwoKernel


@dataclass(frozen=True)
class _Preset(Rule):
    share: float | str = 0.5

    ignores_states = True
    fixed_options: ClassVar[dict[str, str]]

    def __post_init__(self) -> None:
        rule = self.to_top_two()
        for field in fields(self):
            object.__setattr__(self, field.name, getattr(rule, field.name))

    def to_top_two(self) -> TopTwo:
        """Return the `TopTwo` that makes the same pulls."""
        return TopTwo(
            **self.fixed_options, **{field.name: getattr(self, field.name) for field in fields(self)}
        )

    def kernel(self, setting: Setting) -> TopTwoKernel:
        return self.to_top_two().create_kernel(setting, self)


class EBTC(_Preset):
    """The empirical best arm leads, and the arm with the least transportation cost challenges it.

    From Jourdan, Degenne, Baudry, de Heide and Kaufmann (2022). If other arms have equal means, it can
    pull those forever after one low reward from the best arm. `EBTCI` does not.

    Parameters
    ----------
    share : float or "ids", default 0.5
        The probability β of pulling the leader, as in `TopTwo`.
    """

    name = "ebtc"
    fixed_options: ClassVar = {"leader": "empirical", "challenger": "min-cost"}


class EBTCI(_Preset):
    """The empirical best arm leads, and the arm with the least transportation cost plus ln N challenges it.

    From Jourdan, Degenne, Baudry, de Heide and Kaufmann (2022).

    Parameters
    ----------
    share : float or "ids", default 0.5
        The probability β of pulling the leader, as in `TopTwo`.
    """

    name = "ebtci"
    fixed_options: ClassVar = {"leader": "empirical", "challenger": "penalized"}


@dataclass(frozen=True)
class EBTCEpsilon(_Preset):
    """EB-TC with a positive margin ε₀ in the transportation cost, and a tracked share for each pair of arms.

    From Jourdan, Degenne and Kaufmann (2023). The margin keeps tied arms from taking all pulls.

    Parameters
    ----------
    share : float or "ids", default "ids"
        The fraction β of a pair's pulls that go to the leader, as in `TopTwo`.
    epsilon : float, optional
        The margin ε₀. By default the query's, which must then be positive.
    """

    share: float | str = "ids"
    epsilon: float | None = None

    name = "ebtc-epsilon"
    fixed_options: ClassVar = {"leader": "empirical", "challenger": "min-cost", "tracking": "pair"}

    def kernel(self, setting: Setting) -> TopTwoKernel:
        kernel = super().kernel(setting)
        if kernel.partition.epsilon == 0:
            raise ValueError(
                f"{self!r} needs a positive margin, but has none for {setting.query}: "
                "use BestArm or TopM, and give epsilon to the query or to the rule"
            )
        return kernel


class T3C(_Preset):
    """A Thompson sample leads, and the arm with the least transportation cost challenges it.

    From Shang, de Heide, Ménard, Kaufmann and Valko (2020).

    Parameters
    ----------
    share : float or "ids", default 0.5
        The probability β of pulling the leader, as in `TopTwo`.
    """

    name = "t3c"
    fixed_options: ClassVar = {"leader": "thompson", "challenger": "min-cost"}


class TTTS(_Preset):
    """A Thompson sample leads, and the best arm of a further sample that it loses challenges it.

    From Russo (2016). Such a sample takes about 1/δ tries near the stop. Once it is rare, the challenger
    is drawn in proportion to each arm's approximate probability of beating the leader.

    Parameters
    ----------
    share : float or "ids", default 0.5
        The probability β of pulling the leader, as in `TopTwo`.
    """

    name = "ttts"
    fixed_options: ClassVar = {"leader": "thompson", "challenger": "resampled"}


class TTUCB(_Preset):
    """The arm with the largest upper confidence bound leads, and the closest arm challenges it.

    From Jourdan and Degenne (2023). The share is tracked for each leader, so only ties are random.

    Parameters
    ----------
    share : float or "ids", default 0.5
        The fraction β of an arm's steps as the leader in which it is pulled, as in `TopTwo`.
    """

    name = "ttucb"
    fixed_options: ClassVar = {"leader": "ucb", "challenger": "min-cost", "tracking": "leader"}
