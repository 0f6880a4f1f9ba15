"""What several figures draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from reportgen.families import Family
from reportgen.records.results import Histogram, Residuals, Results
from reportgen.report import names
from reportgen.report.figures import layout, plan, scales
from reportgen.report.figures.style import FONT_SIZE, MUTED, SLATE
from reportgen.report.vocabulary import target_unit, vocabulary
from reportgen.text import printable, upper_first

Box = tuple[float, float, float, float]  # left, right, bottom, top

REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 0.6, "zorder": 1.5}
DASHED = (0, (3.5, 1.8))
DOTTED = (0, (1, 1.6))
MARKERS = "os^DvPXh"

_COLOURS = ("#2f5378", "#D55E00", "#009E73", "#B5568C", "#B98200", "#3A9BD5", "#7B4FA3", "#8C564B")
_DASHES = ("-", DASHED, "-.")
_LAYERS = 6
_STROKE: dict[str, Any] = {
    "color": _COLOURS[0], "alpha": 0.5, "fill": False, "linewidth": 1.9, "capstyle": "round",
    "snap": False, "zorder": 1.9,
}  # fmt: skip


def boxes(axes: Axes, each: Iterable[Box], colour: Any) -> None:
    """As one path, since each path costs time to write."""
    corners = np.reshape([[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in each], (-1, 4, 2))
    path = Path.make_compound_path_from_polys(corners)
    axes.add_artist(PathPatch(path, facecolor=colour, linewidth=0))


def line_style(index: int, **further: Any) -> dict[str, Any]:
    """For lines that must be told apart, in grey too."""
    colour, dashes = _COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, **further}


def band(axes: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
    axes.fill_between(
        x, np.maximum(low, axes.get_ylim()[0]), high, color=colour, alpha=0.16, linewidth=0
    )


def dots(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    """On axes whose limits are set."""
    if np.size(y) <= 400:
        size = 3.4 if np.size(y) <= 100 else 2.5
        axes.plot(x, y, "o", color=_COLOURS[0], alpha=0.5, markersize=size, markeredgewidth=0)
        return
    # Markers are written one by one. Round ends of tiny strokes look the same, and in a few
    # layers a crowd of them still darkens.
    points = np.column_stack([x, y])
    points = points[np.isfinite(points).all(axis=1)]
    strokes = points[:, None] + [[0, 0], [1e-4 * np.ptp(axes.get_xlim()), 0]]
    for layer in (strokes[first::_LAYERS] for first in range(_LAYERS)):
        path = Path(layer.reshape(-1, 2), np.tile([Path.MOVETO, Path.LINETO], len(layer)))
        path.should_simplify = False
        axes.add_artist(PathPatch(path, **_STROKE))


def histogram(axes: Axes, counted: Histogram) -> None:
    scales.linear(axes, "x", counted.edges)
    scales.linear(axes, "y", [0, 1.05 * max(counted.counts, default=1)], pad=0, whole=True)
    bins = zip(counted.edges, counted.edges[1:], counted.counts, strict=False)
    boxes(axes, [(a + (b - a) * 0.05, b - (b - a) * 0.05, 0, n) for a, b, n in bins if n], SLATE)


def bars(axes: Axes, values: Sequence[float], labels: Iterable[str], colour: Any = SLATE) -> None:
    """One for each named row, with its label in place of an axis."""
    axes.set_xlim(0, 1.35 * (max(values) or 1))
    axes.spines.bottom.set_visible(False)
    drawn = axes.barh(range(len(values)), values, 0.6, color=colour)
    axes.bar_label(drawn, list(labels), padding=3, size=8)


def predicted_against_actual(axes: Axes, residuals: Residuals) -> None:
    for side in ("x", "y"):
        scales.linear(axes, side, [*residuals.actual, *residuals.predicted])
    dots(axes, residuals.actual, residuals.predicted)
    axes.plot(axes.get_xlim(), axes.get_xlim(), **REFERENCE)
    axes.set(title="Predicted against actual", xlabel="Actual", ylabel="Predicted")


def family_style(look: Family, *, hollow: bool = False, **style: Any) -> dict[str, Any]:
    """The line style of a family."""
    face = "white" if hollow else look.colour
    size = {"D": 3.9, "s": 4.2, "o": 4.6}.get(look.marker, 5.2)
    own = {"color": look.colour, "marker": look.marker, "markersize": size}
    return own | {"markerfacecolor": face} | style


def handle(label: str, **style: Any) -> Line2D:
    return Line2D([], [], label=label, **style)


def legend(figure: Figure, handles: Sequence[Artist], **style: Any) -> None:
    """One line of entries along the top of the figure."""
    labels = [str(each.get_label()) for each in handles]
    texts, room = sum(map(names.width, labels)), figure.get_figwidth() / layout.EM - 1
    if texts + plan.LEGEND_KEY_EMS * len(labels) > room:
        shrunk = min(1, room / (texts + 2.6 * len(labels)))
        style |= {"handlelength": 1.3, "columnspacing": 0.7, "fontsize": shrunk * FONT_SIZE}
    figure.legend(
        handles, labels, loc="upper center", ncols=len(handles), borderaxespad=0.15, **style
    )


def target_label(results: Results, room: float) -> str:
    data, unit = results.data, target_unit(results)
    label = f"{data.target} ({unit})" if unit and unit not in data.target else data.target
    if event := vocabulary(results).event:
        label = f"{data.target} = {event}"
    elif data.exposure:
        label = f"{data.target} per {data.exposure.name}"
        label = label if names.width(label) <= room else "rate"
    return names.shorten([label], room)[0]


def kinds(results: Results) -> dict[str, str]:
    """Of each column, as its axis is to be drawn."""
    return {
        column.name: "season" if column.source and column.kind == "numeric" else column.kind
        for column in results.data.all_columns
    }


def loss_label(results: Results) -> str:
    return upper_first(vocabulary(results).loss.name)


def class_legend(figure: Figure, results: Results) -> None:
    labels = plan.plotted_classes(results)
    columns = len(labels) if plan.class_legend_height(results) < 0.3 else -(-len(labels) // 2)
    room = plan.LEGEND_EMS / columns - plan.LEGEND_KEY_EMS
    short = labels if columns == len(labels) else names.shorten(labels, room)
    handles = [handle("", **line_style(i, marker=MARKERS[i], ms=3)) for i in range(len(labels))]
    place: dict[str, Any] = {"loc": "upper center", "borderaxespad": 0.15, "labelspacing": 0.15}
    figure.legend(handles, list(map(printable, short)), ncols=columns, **place)


def validation_name(results: Results) -> str:
    return "Validation" if results.split.cv_design == "holdout" else "CV"


def one_feature(axes: Axes, results: Results, curves: Iterable[Sequence[float]]) -> None:
    """The points behind fitted curves, on axes that a wild curve cannot stretch far."""
    panel, y = results.profile.panels[0], results.profile.y
    reach = (max(y) - min(y)) / 4
    near = [v for curve in curves for v in curve if min(y) - reach <= v <= max(y) + reach]
    scales.feature(axes, panel.kind, [x for x in panel.x if x is not None])
    scales.linear(axes, "y", [*y, *near])
    dots(axes, np.array(panel.x, dtype=float), y)
    axes.set(xlabel=names.shorten([panel.column], 20)[0], ylabel=target_label(results, 13))
