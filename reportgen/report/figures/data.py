"""Figures that describe the training rows."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.records.results import Panel, Profile, Results
from reportgen.report import names, numbers
from reportgen.report.figures import axes as ax
from reportgen.report.figures import marks
from reportgen.report.figures.plan import (
    NUMBERED_CORRELATIONS,
    SCALING_EXTREMES,
    SCALING_INPUTS,
    TREND_ROWS,
    WIDTH,
    panel_grid,
)
from reportgen.report.figures.style import INK, PALE, SLATE

_CORRELATION_STEPS = 5  # shades on each side of zero


def target(figure: Figure, results: Results) -> None:
    profile = results.profile
    if len(profile.correlation_columns) < 2:
        [left] = ax.panels(figure, [1.4], right=1.1)
    else:
        short = names.shorten(profile.correlation_columns, 11)
        labels = [f"{name}  {place}" for place, name in enumerate(short, 1)]
        left, right = ax.panels(figure, [0.55, 0.25 + ax.margin_for(labels)], right=0.6)
        _correlations(figure, right, profile, labels)
    marks.histogram(left, profile.histogram)
    label = marks.target_label(results, 19)
    left.set(title="Distribution of the target", xlabel=label, ylabel="Rows")


def _correlations(figure: Figure, axes: Axes, profile: Profile, labels: list[str]) -> None:
    size = len(labels)
    ax.rows(axes, labels)
    axes.set(title="Correlations between features", xlim=(-0.5, size - 0.5))
    axes.set_xticks(range(size), [str(place + 1) for place in range(size)])
    axes.tick_params(length=0, pad=4, labelsize=7.5)
    axes.spines.bottom.set_visible(False)
    scale = ax.add_axes(figure, WIDTH - 0.48, 0.37, 0.09, ax.length(axes, "y"))
    scale.set(ylim=(-1.1, 1.1), frame_on=False)
    scale.yaxis.tick_right()
    scale.set_yticks([-1, 0, 1], ["−1", "0", "+1"])

    correlations = np.array(profile.correlations)
    steps = np.rint(correlations * _CORRELATION_STEPS)
    for step in range(-_CORRELATION_STEPS, _CORRELATION_STEPS + 1):
        value = step / _CORRELATION_STEPS
        colour = colormaps["PuOr"](0.5 + 0.42 * value)
        cells = np.argwhere(steps == step)
        marks.boxes(axes, [(x - 0.47, x + 0.47, y - 0.47, y + 0.47) for y, x in cells], colour)
        marks.boxes(scale, [(0, 1, value - 0.1, value + 0.1)], colour)
    # The numbers, or without room for them a dash, keep the sign readable in greyscale.
    for strong, ink in ((False, INK), (True, "white")):
        inked = (np.abs(steps) > 3) == strong
        if size > NUMBERED_CORRELATIONS:
            dashes = [([x - 0.13, x + 0.13], [y, y]) for y, x in np.argwhere(inked & (steps < 0))]
            marks.lines(axes, dashes, color=ink, linewidth=0.5)
            continue
        for y, x in np.argwhere(inked & ~np.eye(size, dtype=bool)):
            text = numbers.fixed(correlations[y, x], 2).replace("-", "−")
            axes.text(x, y, text, color=ink, size=7.5, ha="center", va="center_baseline")


def features(figure: Figure, results: Results) -> None:
    profile = results.profile
    rows, columns = panel_grid(len(profile.panels))
    left = 1.4 if columns == 1 else 0.58
    across = (WIDTH - left - (0.9 if columns == 1 else 0)) / columns
    up = figure.get_figheight() / rows
    titles = names.shorten((panel.column for panel in profile.panels), across / ax.EM - 7.5)
    for index, (panel, title) in enumerate(zip(profile.panels, titles, strict=True)):
        row, column = divmod(index, columns)
        bottom = (rows - 1 - row) * up + 0.26
        axes = ax.add_axes(figure, left + column * across, bottom, across - 0.2, up - 0.47)
        axes.tick_params(labelleft=column == 0)
        ax.linear(axes, "y", profile.y)
        _panel(axes, panel, profile.y)
        symbol = "η" if panel.kind == "category" else "r"
        strength = numbers.correlation(panel.strength).replace("-", "−")
        axes.set_title(f"{title}  ({symbol} = {strength})", size=8.5)
    label = marks.target_label(results, figure.get_figheight() / ax.EM - 3)
    figure.text((left - 0.5) / WIDTH, 0.5, label, rotation=90, ha="center", va="center")


def _panel(axes: Axes, panel: Panel, y: list[float]) -> None:
    x = np.array(panel.x, dtype=float)
    if panel.kind == "category":
        _level_axis(axes, panel.levels)
        x += np.random.default_rng(0).uniform(-0.25, 0.25, len(x))
        means = zip(panel.trend_x, panel.trend_y, strict=True)
        trend = [([at - 0.33, at + 0.33], [mean, mean]) for at, mean in means]
    else:
        ax.feature(axes, panel.kind, x[np.isfinite(x)].tolist())
        trend = [(panel.trend_x, panel.trend_y)]
    marks.dots(axes, x, y)
    if len(y) >= TREND_ROWS:
        marks.lines(axes, trend, color=INK, linewidth=1.1)


def _level_axis(axes: Axes, levels: list[str]) -> None:
    """Names that need room take turns on two lines, and of many levels only some are named."""
    axes.set_xlim(-0.6, len(levels) - 0.4)
    axes.tick_params("x", labelsize=7, pad=1)
    slot = ax.length(axes, "x") * 72 / 7 / (len(levels) + 0.2)  # ems
    widest = max(map(names.width, levels), default=0)
    lines = 1 if widest < slot - 0.3 else 2
    step = max(1, math.ceil(min(widest + 0.3, 4.5) / (lines * slot)))
    short = names.shorten(levels, min(lines * step * slot - 0.3, 8))[::step]
    ticks = axes.set_xticks(range(0, len(levels), step), short)
    for tick in ticks[1::2] if lines == 2 else ():
        tick.label1.set_y(-0.1 / ax.length(axes, "y"))


def scaling(figure: Figure, results: Results) -> None:
    inputs = sorted(results.scaling.inputs, key=lambda each: -each.before.sd)
    if len(inputs) > SCALING_INPUTS:
        inputs = inputs[:SCALING_EXTREMES] + inputs[-SCALING_EXTREMES:]
    labels = names.shorten((each.name for each in inputs), 14)
    before, after = ax.panels(figure, [ax.margin_for(labels), 0.35])
    ax.rows(before, labels)
    ax.rows(after, [""] * len(labels))
    before.set(title="As given", xlabel="Each input’s own units")
    after.set(title="Standardized", xlabel="Standard deviations from the mean")
    for axes, spreads in (
        (before, [each.before for each in inputs]),
        (after, [each.after for each in inputs]),
    ):
        ax.linear(axes, "x", [end for each in spreads for end in (each.minimum, each.maximum)])
        ranges = [(s.minimum, s.maximum, row - 0.3, row + 0.3) for row, s in enumerate(spreads)]
        marks.boxes(axes, ranges, PALE)
        means = [([s.mean] * 2, [row - 0.26, row + 0.26]) for row, s in enumerate(spreads)]
        marks.lines(axes, means, color=SLATE)
