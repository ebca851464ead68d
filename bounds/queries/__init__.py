"""Questions about a bandit: which answers are correct, and what the closest alternative to an answer is."""

from .any_half_space import AnyHalfSpace
from .any_low_arm import AnyLowArm
from .base import Query
from .best_arm import BestArm
from .compiled import CompiledQuery
from .convex import ConvexQuery
from .custom import CustomQuery
from .minimum_threshold import MinimumThreshold
from .thresholding import Thresholding
from .top_m import TopM

__all__ = [
    "AnyHalfSpace",
    "AnyLowArm",
    "BestArm",
    "CompiledQuery",
    "ConvexQuery",
    "CustomQuery",
    "MinimumThreshold",
    "Query",
    "Thresholding",
    "TopM",
]
