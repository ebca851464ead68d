"""The experiments of both papers, with a subpackage for each."""

from .experiment import Experiment, Outcome
from .runner import EXPERIMENTS, reproduce

__all__ = ["EXPERIMENTS", "Experiment", "Outcome", "reproduce"]
