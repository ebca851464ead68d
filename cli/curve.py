"""`tstar curve`: a figure, with its data in a CSV file beside it."""

import inspect
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .curve_options import CurveOptions
from .model_options import select_subject, takes_model
from .output import print_table

if TYPE_CHECKING:
    from ..bounds.models.base import Subject

_MAX_PRINTED_ROWS = 40  # A longer table is printed only if --out is not given.


def _run_curve(model: Subject, **arguments: Any) -> None:
    """Draw bounds and simulated rules along a sweep, or another standard figure."""
    from ..figures.data.provenance import record_provenance
    from ..figures.drawing.style import validate_image_options
    from ..figures.export.output_files import add_companion_paths, check_outputs
    from .curve_figures import build_figure

    options = CurveOptions(**arguments)
    subject = select_subject(model, options.state, options.context)
    image_options: dict[str, Any] = {"width": options.width, "height": options.height, "dpi": options.dpi}
    image_options |= {name: scale for name in ("xscale", "yscale") if (scale := getattr(options, name))}
    validate_image_options(**image_options)
    provenance = record_provenance(subject)
    paths = add_companion_paths(options.out or [], provenance.model_name)
    check_outputs(paths, provenance.input_files)

    result = replace(build_figure(subject, options), title=options.title)
    if paths:
        result.save(*paths, **image_options)
        print(f"Wrote {', '.join(map(str, paths))}", file=sys.stderr)
    if options.as_json:
        print(result.render("json").decode(), end="")
    elif len((table := result.table()).rows) <= _MAX_PRINTED_ROWS or not paths:
        print_table(table.header, table.rows, "\n".join(table.notes))


# typer reads a command's options from its signature.
vars(_run_curve)["__signature__"] = inspect.Signature(
    [
        inspect.Parameter("model", inspect.Parameter.POSITIONAL_ONLY),
        *inspect.signature(CurveOptions).parameters.values(),
    ]
)
command = takes_model(_run_curve)
