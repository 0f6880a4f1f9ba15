"""Where a figure's axes stand. All sizes are in inches."""

from collections.abc import Iterable, Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.report import names
from reportgen.report.figures.plan import panel_grid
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


def grid(figure: Figure, count: int, gap: float, label: str, top: float = 0) -> list[Axes]:
    """Small plots in rows, `gap` apart, with one label beside all of their y axes."""
    across, up = figure.get_size_inches()
    rows, columns = panel_grid(count)
    left, right = (1.4, 1.1) if columns == 1 else (0.62, 0.15)
    step, rise = (across - left - right + gap) / columns, (up - top) / rows
    figure.text((left - 0.54) / across, 0.5, label, rotation=90, ha="center", va="center")
    return [
        add_axes(
            figure, left + column * step, (rows - 1 - row) * rise + 0.27, step - gap, rise - 0.49
        )
        for row, column in (divmod(index, columns) for index in range(count))
    ]


def margin_for(labels: Iterable[str]) -> float:
    return 0.12 + EM * max(map(names.width, labels), default=0)
