"""Figure sizes, fonts, and line styles that differ in shape as well as in color."""

from contextlib import AbstractContextManager, suppress
from typing import Any

from ...bounds.validation import validate_choice, validate_float, validate_integer

type Style = dict[str, Any]  # keyword arguments of a matplotlib artist

WIDTHS = {"column": 3.3, "text": 5.5, "page": 6.75}  # inches
_MIN_INCHES = 1.5  # In a smaller figure the labels leave no space for the axes.
_MAX_INCHES = 30.0

# Okabe and Ito's colors, which stay distinct under each kind of color blindness.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F7F7F")
# Triangles are omitted, because they mark lower and upper limits.
_MARKERS = (("o", 4), ("s", 3.4), ("X", 4.8), ("D", 3.2), ("*", 6.2), ("p", 4.2), ("P", 4.8), ("d", 3.8))
_DASHES = ((1, 0), (4, 1.6), (1, 1.3), (5, 1.3, 1, 1.3), (2.2, 2.2), (5, 1.2, 1, 1.2, 1, 1.2), (9, 2))
_HATCHES = ("", "//////", "......", "\\\\\\\\\\\\", "xxxxx", "-----", "|||||", "+++++")

_PAPER_SETTINGS = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # Both come with matplotlib, so every machine has them.
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": True,
    "hatch.linewidth": 0.4,
    "figure.constrained_layout.use": True,
    **{f"{axis}tick.major.{key}": size for axis in "xy" for key, size in [("width", 0.6), ("size", 3)]},
    **{f"{axis}tick.minor.{key}": size for axis in "xy" for key, size in [("width", 0.4), ("size", 1.6)]},
}


def paper_style() -> AbstractContextManager[None]:
    """Apply the matplotlib settings of tstar's figures inside a `with` block.

    Returns
    -------
    context manager
    """
    import matplotlib.style

    return matplotlib.style.context(["default", _PAPER_SETTINGS])


def _resolve_inches(field: str, size: str | float) -> float:
    if size in WIDTHS:
        return WIDTHS[str(size)]
    with suppress(ValueError):
        if _MIN_INCHES <= validate_float(field, size) <= _MAX_INCHES:
            return float(size)
    raise ValueError(
        f"{field} is {size!r}, but must be {', '.join(WIDTHS)} or from {_MIN_INCHES:g} to {_MAX_INCHES:g} "
        "inches"
    )


def validate_image_options(
    width: str | float, height: float | None, dpi: int, **options: object
) -> tuple[float, float | None]:
    """Check the size, `dpi` and the axis scales, and return the width and the height in inches."""
    validate_integer("dpi", dpi, 50, 1200)
    for field in {"xscale", "yscale"} & options.keys():
        validate_choice(field, options[field], ("linear", "log", None))
    return _resolve_inches("width", width), None if height is None else _resolve_inches("height", height)


def get_fill_style(index: int, alpha: float) -> Style:
    """Return the color and the hatch pattern of an area."""
    color = _COLORS[index % len(_COLORS)]
    return {"facecolor": (color, alpha), "edgecolor": color, "hatch": _HATCHES[index % len(_HATCHES)]}


def get_marker_style(index: int) -> Style:
    """Return the style of a colored line. Alternate markers are hollow, which is visible at any size."""
    marker, size = _MARKERS[index % len(_MARKERS)]
    fill = {"markerfacecolor": "white", "markeredgewidth": 0.8} if index % 2 else {"markeredgewidth": 0}
    return {
        "color": _COLORS[index % len(_COLORS)],
        "marker": marker,
        "markersize": size,
        "linewidth": 1,
    } | fill


def get_dash_style(index: int) -> Style:
    """Return the style of a gray dashed line, or for index 0 of a black solid one."""
    pattern = (0, _DASHES[index % len(_DASHES)]) if index else "-"
    return {"color": "0.3" if index else "black", "linestyle": pattern, "linewidth": 1}
