"""The report's figures, as matplotlib figures and as the files that the documents hold."""

import io
import re
from collections.abc import Callable
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from reportgen.records.results import Results
from reportgen.report.figures import (
    data,
    diagnostics,
    effects,
    models,
    sweeps,
    term_sets,
    time,
    validation,
)
from reportgen.report.figures.plan import WIDTH, figure_heights
from reportgen.report.figures.stacking import mark_panels
from reportgen.report.figures.style import house_style
from reportgen.report.figures.truetype import POSTSCRIPT_OUTLINES, with_truetype_fonts
from reportgen.report.level_order import with_levels_in_order

_DRAW: dict[str, Callable[[Figure, Results], None]] = {
    "summary": models.summary,
    "target": data.target,
    "features": data.features,
    "split": validation.split,
    "scaling": data.scaling,
    "degrees": term_sets.degrees,
    "folds": validation.folds,
    "comparison": models.comparison,
    "coefficients": models.coefficients,
    "residuals": models.residuals,
    "classification": diagnostics.classification,
    "frequencies": diagnostics.frequencies,
    "timeline": time.timeline,
    "periods": time.periods,
    "effects": effects.effects,
    "learning": validation.learning,
}

_SVG_FONT = re.compile(rb"""(<text style="[^"]*?'STIXGeneral')""")
_FILE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"dpi": 300, "metadata": {"Software": "reportgen"}},
    "pdf": {"metadata": {"Creator": "reportgen", "CreationDate": None}},
}
_SVG_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])


def figures(results: Results, *names: str) -> dict[str, Figure]:
    """These figures, or else all that the study has, by the names of their files in figures/."""
    heights, results = figure_heights(results), with_levels_in_order(results)
    with house_style(_labels(results)):
        return {name: _figure(results, name, heights[name]) for name in names or heights}


def _figure(results: Results, name: str, height: float) -> Figure:
    figure = Figure(figsize=(WIDTH, height))
    if name in _DRAW:
        _DRAW[name](figure, results)
    elif name in results.sweeps:
        sweeps.sweep(figure, results, name)
    else:
        sweeps.ratio_map(figure, results, name.removesuffix("_map"))
    return figure


def _labels(results: Results) -> str:
    """All of the user's text that a figure may show."""
    columns = (column.name + (column.unit or "") for column in results.data.columns)
    levels = (level for panel in results.profile.panels for level in panel.levels)
    changed = (level for each in results.effects for level in each.levels or ())
    inputs = (each.name for each in results.scaling.inputs)
    return "".join([*columns, *levels, *changed, *inputs, *(results.classes or ())])


def save_figures(drawn: dict[str, Figure], *, pdf: bool) -> tuple[dict[str, bytes], bytes]:
    """Each figure as SVG and, if asked for, one PDF whose pages are the figures."""
    with house_style():
        pages = io.BytesIO()
        if pdf:
            with PdfPages(pages, metadata={"CreationDate": None}) as document:
                for figure in drawn.values():
                    document.savefig(figure)
        svgs = {name: _svg(figure) for name, figure in drawn.items()}
    content = pages.getvalue()
    return svgs, with_truetype_fonts(content) if POSTSCRIPT_OUTLINES in content else content


def figure_file(figure: Figure, kind: str) -> bytes:
    """As PNG or as PDF."""
    with house_style():
        figure.savefig(buffer := io.BytesIO(), format=kind, **_FILE_OPTIONS[kind])
    return with_truetype_fonts(buffer.getvalue()) if kind == "pdf" else buffer.getvalue()


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    mark_panels(figure)
    figure.savefig(buffer, format="svg", metadata=_SVG_METADATA)
    # Few readers have STIX installed; these have nearly the same widths.
    return _SVG_FONT.sub(rb"\1, 'Times New Roman', 'Liberation Serif', serif", buffer.getvalue())
