"""What several figures draw."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from reportgen.families import Family
from reportgen.records.results import Histogram, Results
from reportgen.report import names
from reportgen.report.figures import axes as ax
from reportgen.report.figures.style import MUTED, SLATE

Box = tuple[float, float, float, float]  # left, right, bottom, top

REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 0.6, "zorder": 1.5}
DASHED = (0, (3.5, 1.8))
DOTTED = (0, (1, 1.6))


def boxes(axes: Axes, each: Iterable[Box], colour: Any) -> None:
    corners = [[(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in each]
    axes.add_collection(PolyCollection(corners, facecolor=colour, linewidth=0))


def band(axes: Axes, x: ArrayLike, middle: ArrayLike, half: ArrayLike, colour: str) -> None:
    low = np.maximum(np.subtract(middle, half), axes.get_ylim()[0])
    axes.fill_between(x, low, np.add(middle, half), color=colour, alpha=0.16, linewidth=0)


def dots(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    size = 3.4 if np.size(y) <= 100 else 2.5 if np.size(y) <= 400 else 1.9
    axes.plot(x, y, "o", color="#2f5378", alpha=0.5, markersize=size, markeredgewidth=0)


def histogram(axes: Axes, counted: Histogram) -> None:
    ax.linear(axes, "x", counted.edges)
    ax.linear(axes, "y", [0, 1.05 * max(counted.counts, default=1)], pad=0, whole=True)
    bins = zip(counted.edges, counted.edges[1:], counted.counts, strict=False)
    boxes(axes, [(a + (b - a) * 0.05, b - (b - a) * 0.05, 0, n) for a, b, n in bins if n], SLATE)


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
    figure.legend(
        handles=handles, loc="upper center", ncols=len(handles), borderaxespad=0.15, **style
    )


def target_label(results: Results, room: float) -> str:
    data = results.data
    unit = next((column.unit for column in data.columns if column.role == "target"), None)
    label = f"{data.target} ({unit})" if unit and unit not in data.target else data.target
    return names.shorten([label], room)[0]


def mse_name(results: Results) -> str:
    return "MSE of log" if results.scale == "log" else "MSE"


def error_name(results: Results) -> str:
    return "Validation" if results.split.cv_design == "holdout" else "CV"


def one_feature(axes: Axes, results: Results, curves: Iterable[Sequence[float]]) -> None:
    """The points behind fitted curves, on axes that a wild curve cannot stretch far."""
    panel, y = results.profile.panels[0], results.profile.y
    reach = (max(y) - min(y)) / 4
    near = [v for curve in curves for v in curve if min(y) - reach <= v <= max(y) + reach]
    ax.feature(axes, panel.kind, [x for x in panel.x if x is not None])
    ax.linear(axes, "y", [*y, *near])
    dots(axes, np.array(panel.x, dtype=float), y)
    axes.set(xlabel=names.shorten([panel.column], 20)[0], ylabel=target_label(results, 13))
