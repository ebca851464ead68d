"""Rendering a matplotlib figure as PDF, SVG or PNG, with embedded fonts and provenance metadata."""

import io
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

from ..data.provenance import Provenance
from .output_files import IMAGE_FORMATS, PathName, get_file_format, write_outputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 300
_SAVE_SETTINGS: Any = {
    "pdf.fonttype": 42,  # TrueType, embedded. The default is Type 3, which many publishers refuse.
    "pdf.use14corefonts": False,
    "svg.fonttype": "path",
    "svg.hashsalt": "tstar",
    "savefig.bbox": "standard",  # Cropping would change the width, and with it the printed font size.
}


class HasProvenance(Protocol):
    """An object whose `provenance` can be written to an image's metadata."""

    @property
    def provenance(self) -> Provenance: ...


def render_image(figure: Figure, file_format: str, provenances: Iterable[Provenance], dpi: float) -> bytes:
    """Return the contents of an image file. They hold no date, so the same figure gives the same bytes."""
    import matplotlib

    description = "\n".join(provenance.text() for provenance in provenances)
    metadata = {
        "pdf": {"Subject": description, "CreationDate": None},
        "svg": {"Description": description, "Date": None},
        "png": {"Description": description},
    }
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SAVE_SETTINGS):
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=metadata[file_format])
    return buffer.getvalue()


def save_figure(
    figure: "Figure",  # noqa: UP037
    *paths: PathName,
    results: Iterable[HasProvenance] = (),
    dpi: float = DPI,
) -> None:
    """Save any matplotlib figure with embedded fonts.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    *paths : path-like
        Files that end in .pdf, .svg or .png. If one cannot be written, none is replaced.
    results : iterable of Result
        The results that the figure shows. Their provenance goes into the metadata.
    dpi : float
        The resolution of PNG files and of rasterized parts.
    """
    provenances = [result.provenance for result in results]
    images = {
        path: render_image(figure, get_file_format(path, IMAGE_FORMATS), provenances, dpi) for path in paths
    }
    write_outputs(images, [file for provenance in provenances for file in provenance.input_files])
