"""Sampling rules, stopping rules, the simulator and the online learner."""

from .learner import Learner
from .optimal.rule import OptimalRule
from .optimal.strategy import OptimalStrategy, compute_optimal_strategy
from .rules.base import Rule
from .rules.best_challenger import BestChallenger
from .rules.divergence_explorer import DivergenceExplorer
from .rules.dkm import DKM
from .rules.frank_wolfe import FrankWolfe
from .rules.greedy import Greedy
from .rules.ids import IDS
from .rules.latent_top_two import LatentTopTwo
from .rules.lin_gap_e import LinGapE
from .rules.llpt import LLPT
from .rules.lucb import LUCB
from .rules.optimistic_track_and_stop import OptimisticTrackAndStop
from .rules.oracle_weights import OracleWeights
from .rules.racing import Racing
from .rules.rage import RAGE, RAGEStop
from .rules.sticky_track_and_stop import StickyTrackAndStop
from .rules.tempered_divergence import TemperedDivergence
from .rules.top_two.presets import EBTC, EBTCI, T3C, TTTS, TTUCB, EBTCEpsilon
from .rules.top_two.rule import TopTwo
from .rules.track_and_stop import TrackAndStop
from .rules.uniform import Uniform
from .rules.user_defined import CompiledRule, requires_delta
from .simulation import simulate
from .stopping.base import Stop
from .stopping.confidence_interval import ConfidenceIntervalStop
from .stopping.e_value.rule import EValueStop
from .stopping.elimination import EliminationStop
from .stopping.glr import GLRStop
from .stopping.posterior import PosteriorStop
from .study import Study, Trace

__all__ = [
    "DKM",
    "EBTC",
    "EBTCI",
    "IDS",
    "LLPT",
    "LUCB",
    "RAGE",
    "T3C",
    "TTTS",
    "TTUCB",
    "BestChallenger",
    "CompiledRule",
    "ConfidenceIntervalStop",
    "DivergenceExplorer",
    "EBTCEpsilon",
    "EValueStop",
    "EliminationStop",
    "FrankWolfe",
    "GLRStop",
    "Greedy",
    "LatentTopTwo",
    "Learner",
    "LinGapE",
    "OptimalRule",
    "OptimalStrategy",
    "OptimisticTrackAndStop",
    "OracleWeights",
    "PosteriorStop",
    "RAGEStop",
    "Racing",
    "Rule",
    "StickyTrackAndStop",
    "Stop",
    "Study",
    "TemperedDivergence",
    "TopTwo",
    "Trace",
    "TrackAndStop",
    "Uniform",
    "compute_optimal_strategy",
    "requires_delta",
    "simulate",
]
