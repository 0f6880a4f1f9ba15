"""Where a figure's axes stand. All sizes are in inches."""

from collections.abc import Iterable, Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.report import names
from reportgen.report.figures.style import FONT_SIZE

Side = Literal["x", "y"]

EM = FONT_SIZE / 72


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Fixed places for labels and ticks spare measuring any text."""
    across, up = figure.get_size_inches()
    box = left / across, bottom / up, width / across, height / up
    axes = figure.add_axes(box, xticks=[], yticks=[], autoscale_on=False)
    axes.xaxis.set_label_coords(0.5, -0.2 / height)
    axes.yaxis.set_label_coords(-0.4 / width, 0.5)
    return axes


def length(axes: Axes, side: Side) -> float:
    return float((axes.bbox.width if side == "x" else axes.bbox.height) / axes.figure.dpi)


def panels(
    figure: Figure,
    margins: Sequence[float],
    shares: Sequence[float] | None = None,
    *,
    top: float = 0.22,
    bottom: float = 0.37,
    right: float = 0.15,
) -> list[Axes]:
    """A row of axes, each after its own left margin."""
    across, up = figure.get_size_inches()
    shares = shares or [1] * len(margins)
    unit = (across - sum(margins) - right) / sum(shares)
    row, left = [], 0.0
    for margin, share in zip(margins, shares, strict=True):
        row.append(add_axes(figure, left + margin, bottom, unit * share, up - top - bottom))
        left += margin + unit * share
    return row


def margin_for(labels: Iterable[str]) -> float:
    return 0.12 + EM * max(map(names.width, labels), default=0)
