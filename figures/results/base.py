"""The base class of results, and loading one from a file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import ArrayLike

from ..data.provenance import Provenance
from ..drawing.legend import LegendEntry, add_legend, measure_legend_height
from ..drawing.style import WIDTHS, paper_style, validate_image_options
from ..export.images import DPI, render_image
from ..export.output_files import IMAGE_FORMATS, PathName, check_outputs, get_file_format, write_outputs
from ..export.serialization import deserialize_result, serialize_result
from ..export.tables import Columns, Table, format_csv, format_preview

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """The data of one figure. A subclass's `kind` identifies it in saved files.

    Attributes
    ----------
    provenance : Provenance
    title : str
        A line above the legend, and a note beneath the table.
    """

    provenance: Provenance
    title: str = ""

    by_kind: ClassVar[dict[str, type[Result]]] = {}
    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Result.by_kind[cls.kind] = cls

    @abstractmethod
    def _draw(self, ax: Axes, **options: Any) -> list[LegendEntry]: ...

    @abstractmethod
    def _build_columns(self) -> Columns: ...

    @abstractmethod
    def _build_table(self) -> Table: ...

    def _compute_height(self, width: float) -> float:
        """Return the default height in inches, without the legend."""
        return 0.9 + 0.38 * width

    def plot(self, ax: "Axes | None" = None, *, legend: str = "above", **options: Any) -> "Axes":  # noqa: UP037
        """Draw the result.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes, whose style is kept. The default is a new pyplot figure in `paper_style`.
        legend : str
            "above", "none", or a matplotlib legend location.
        **options
            `xscale`, `yscale` and `styles` for a curve, `xscale` for a distribution, `show` for a map.

        Returns
        -------
        matplotlib.axes.Axes
        """
        if ax is not None:
            add_legend(ax, self._draw(ax, **options), self.title, legend)
            return ax
        from matplotlib import pyplot

        with paper_style():
            height = self._compute_height(WIDTHS["column"])
            figure, new_axes = pyplot.subplots(figsize=(WIDTHS["column"], height))
            self.plot(new_axes, legend=legend, **options)
            figure.set_figheight(height + measure_legend_height(new_axes, legend))
        return new_axes

    def _create_figure(
        self, width: float, height: float | None, legend: str = "above", **options: Any
    ) -> Figure:
        """Create a figure for a file. It is never cropped, so its legend may be wider than its axes."""
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        layout = ConstrainedLayoutEngine()
        figure = Figure((width, self._compute_height(width)), layout=layout)
        ax = figure.add_subplot()
        add_legend(ax, self._draw(ax, **options), self.title, legend, spans_figure=True)
        legend_height = measure_legend_height(ax, legend)
        figure.set_figheight(height or self._compute_height(width) + legend_height)
        if legend_height and (legend_artist := ax.get_legend()):
            legend_artist.set_in_layout(False)
            layout.set(rect=(0, 0, 1, max(0.3, 1 - legend_height / figure.get_figheight())))
        return figure

    def columns(self) -> dict[str, ArrayLike]:
        """Return the columns of the CSV file, with a row for each point, as `pandas.DataFrame` takes them."""
        title = {"title": self.title} if self.title else {}
        return {**self._build_columns(), **title, **self.provenance.columns()}

    def table(self) -> Table:
        """Return the rounded values as a `Table`, which has `latex` and `markdown` methods."""
        table = self._build_table()
        notes = [self.title, *table.notes] if self.title else table.notes
        return replace(table, notes=notes, comment=self.provenance.text())

    def render(
        self,
        kind: str,
        *,
        width: str | float = "column",
        height: float | None = None,
        dpi: int = DPI,
        **options: Any,
    ) -> bytes:
        """Return the contents of a file without writing it.

        Parameters
        ----------
        kind : {"pdf", "svg", "png", "csv", "tex", "md", "json"}
        width : {"column", "text", "page"} or float
            The width of an image, by name or in inches.
        height : float, optional
            The height of an image in inches.
        dpi : int
            The resolution of PNG files and of maps.
        **options
            The options of `plot`.

        Returns
        -------
        bytes
        """
        match file_format := get_file_format(f"result.{kind}"):
            case _ if file_format in IMAGE_FORMATS:
                size = validate_image_options(width, height, dpi, **options)
                with paper_style():
                    return render_image(
                        self._create_figure(*size, **options), file_format, [self.provenance], dpi
                    )
            case "json":
                return serialize_result(self, self.kind).encode()
            case "csv":
                return format_csv(self.columns()).encode()
            case "tex":
                return self.table().latex().encode()
            case _:
                return self.table().markdown().encode()

    def save(self, *paths: PathName, **options: Any) -> None:
        """Write files. If one cannot be written, none is replaced.

        Parameters
        ----------
        *paths : path-like
            Each suffix selects a format of `render`.
        **options
            The options of `render`.

        Raises
        ------
        ValueError
            If a path cannot be written, or is a model file that the result was computed from.
        """
        if not paths:
            raise ValueError("save needs at least one path")
        check_outputs(paths, self.provenance.input_files)
        contents = {path: self.render(get_file_format(path), **options) for path in paths}
        write_outputs(contents, self.provenance.input_files)

    def __repr__(self) -> str:
        return format_preview(self.table())


def load_result(path: PathName) -> Any:
    """Load a result from the JSON file that its `save` wrote.

    Parameters
    ----------
    path : path-like

    Returns
    -------
    Curve, Allocation, BoxPlot, Comparison, Distribution, Simplex or OracleMap
        The class depends on the file.
    """
    try:
        return deserialize_result(Path(path).read_bytes(), Result.by_kind)
    except ValueError as error:
        raise ValueError(f"cannot load {str(path)!r}: {error}") from None
