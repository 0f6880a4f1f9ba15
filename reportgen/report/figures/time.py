"""Figures of held-out predictions along time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reportgen.records.results import Results
from reportgen.records.time import OverTime
from reportgen.report import names
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.style import INK, SLATE
from reportgen.report.looks import looks


def _time_axis(axes: Axes, along: OverTime) -> None:
    ends = [along.periods[0].start, along.periods[-1].end]
    scales.feature(axes, "date" if along.is_date else "numeric", ends)
    axes.set_xlabel(names.shorten([along.column], 20)[0])


def timeline(figure: Figure, results: Results) -> None:
    along = results.over_time
    assert along and along.timeline
    line, colour = along.timeline, looks(results)[results.chosen.family].colour
    [axes] = layout.panels(figure, [0.6], top=0.27)
    _time_axis(axes, along)
    scales.linear(
        axes, "y", [*line.actual, *line.predicted, *(line.lower or [0]), *(line.upper or ())]
    )
    axes.set_ylabel(marks.target_label(results, 11))
    few = len(line.times) <= 60
    [predicted] = axes.plot(line.times, line.predicted, color=colour, lw=1, label="Predicted")
    [actual] = axes.plot(
        line.times, line.actual, "o-", color=INK, lw=0.4, ms=2.8 if few else 1.3, label="Actual"
    )
    band = []
    if line.lower and line.upper:
        marks.band(axes, line.times, line.lower, line.upper, colour)
        band = [Patch(color=colour, alpha=0.16, linewidth=0, label="Prediction interval")]
    marks.legend(figure, [actual, predicted, *band])


def periods(figure: Figure, results: Results) -> None:
    along = results.over_time
    assert along
    each = along.periods
    row = (
        layout.panels(figure, [0.55, 0.7])
        if along.latest.bias
        else layout.panels(figure, [1.4], right=1)
    )
    for axes in row:
        _time_axis(axes, along)
    middles = [(period.start + period.end) / 2 for period in each]
    errors = [period.loss if period.rmse is None else period.rmse for period in each]
    scales.linear(row[0], "y", [0, 1.08 * max(errors)], pad=0)
    row[0].bar(middles, errors, 0.8 * np.diff(middles).min(), color=SLATE)
    name = "RMSE" if along.latest.rmse is not None else marks.loss_label(results)
    row[0].set(title="Error by period", ylabel=name)
    if biases := [period.bias for period in each if period.bias]:
        ends = [bias.interval or (bias.value, bias.value) for bias in biases]
        scales.linear(row[1], "y", [0, *np.ravel(ends)], pad=0.08)
        row[1].axhline(0, **marks.REFERENCE)
        row[1].plot(middles, [bias.value for bias in biases], "o", color=SLATE, markersize=3.2)
        row[1].vlines(middles, *np.transpose(ends), color=SLATE, linewidth=0.9)
        row[1].set(title="Bias by period", ylabel="Actual − predicted")
