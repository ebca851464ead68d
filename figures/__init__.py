"""Curves, tables and plots for papers. Each function returns data, which `plot` draws and `save` writes.

The subpackages are layers: data, export, drawing, results, plots, experiments. Each imports only earlier
ones. In addition, compute imports data, and is imported by plots and experiments.
"""

from .compute.bounds import BOUNDS
from .compute.means import Mean
from .data.line import Axis, Line
from .data.provenance import Provenance
from .drawing.style import WIDTHS, paper_style
from .export.images import save_figure
from .export.output_files import check_outputs
from .export.tables import Table
from .plots.allocation import pulls
from .plots.comparison import compare_instances, compare_rules
from .plots.oracle_map import oracle_map
from .plots.posterior import posterior
from .plots.simplex import proportions
from .plots.stopping_time_curve import curve, measure_step_times
from .plots.stopping_time_distribution import stopping_times
from .results.allocation import Allocation
from .results.base import Result, load_result
from .results.box_plot import BoxPlot
from .results.comparison import Comparison, RuleSummary
from .results.curve import Curve
from .results.distribution import Distribution
from .results.oracle_map import OracleMap
from .results.simplex import Simplex

__all__ = [
    "BOUNDS",
    "WIDTHS",
    "Allocation",
    "Axis",
    "BoxPlot",
    "Comparison",
    "Curve",
    "Distribution",
    "Line",
    "Mean",
    "OracleMap",
    "Provenance",
    "Result",
    "RuleSummary",
    "Simplex",
    "Table",
    "check_outputs",
    "compare_instances",
    "compare_rules",
    "curve",
    "load_result",
    "measure_step_times",
    "oracle_map",
    "paper_style",
    "posterior",
    "proportions",
    "pulls",
    "save_figure",
    "stopping_times",
]
