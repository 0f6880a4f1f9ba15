"""The chosen model's average prediction along each leading column."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from msgspec.structs import replace

from reportgen.records.effects import EffectCurve, Interaction
from reportgen.records.results import Results
from reportgen.report import names, numbers
from reportgen.report.figures import layout, marks, plan, scales
from reportgen.report.figures.style import MUTED
from reportgen.report.vocabulary import vocabulary

_LEGEND_SIZE = 7
_LEGEND_EMS = 2.8  # beside a label: its line, and the gaps around that


def effects(figure: Figure, results: Results) -> None:
    shown, pair = plan.plotted_effects(results), results.interaction
    kinds, classes = marks.kinds(results), plan.plotted_classes(results)
    label = marks.target_label(results, figure.get_figheight() / layout.EM - 7)
    label = f"Probability of {label}" if vocabulary(results).event else f"Predicted {label}"
    if classes:
        label = "Probability of each class"
        marks.class_legend(figure, results)
    top = plan.class_legend_height(results)
    grid = layout.grid(figure, len(shown) + bool(pair), 0.36, label, top)
    room = layout.length(grid[0], "x") / layout.EM
    short = names.shorten((each.column for each in shown), room - 5)
    curves = [_lines(each.curve, classes) for each in shown if each.curve]
    for axes, each, name, own in zip(grid, shown, short, curves, strict=False):
        _heights(axes, [curve for lines in curves for curve in lines])
        _curves(axes, kinds[each.column], own)
        axes.set_title(name + f" (+{len(each.moves_with)} more)" * bool(each.moves_with), size=8.5)
        floor = np.full(len(each.rug), axes.get_ylim()[0])
        axes.plot(each.rug, floor, "|", color=MUTED, markersize=8, markeredgewidth=0.4)
    if pair:
        title = ", by ".join(names.shorten([pair.column, pair.by], room / 2 - 1))
        title += f": {names.shorten([pair.of_class], 5)[0]}" if pair.of_class else ""
        grid[-1].set_title(title, size=8.5)
        _interaction(grid[-1], pair, kinds)


def _lines(curve: EffectCurve, classes: list[str]) -> list[EffectCurve]:
    if not curve.by_class:
        return [curve]
    return [replace(curve, prediction=curve.by_class[c], low=None, high=None) for c in classes]


def _heights(axes: Axes, curves: list[EffectCurve]) -> None:
    heights = (v for c in curves for v in (*c.prediction, *(c.low or ()), *(c.high or ())))
    scales.linear(axes, "y", heights, pad=0.08)


def _curves(axes: Axes, kind: str, curves: list[EffectCurve]) -> list[Line2D]:
    if curves[0].levels:
        scales.levels(axes, curves[0].levels)
    else:
        scales.feature(axes, kind, [x for curve in curves for x in curve.x])
    gap = min(0.15, 0.6 / len(curves))
    return [
        _curve(axes, curve, style, gap * (style - (len(curves) - 1) / 2))
        for style, curve in enumerate(curves)
    ]


def _curve(axes: Axes, curve: EffectCurve, style: int, shift: float) -> Line2D:
    colour = marks.line_style(style)["color"]
    if curve.levels or len(curve.x) <= 2:
        x = np.add(curve.x, shift * bool(curve.levels))
        [points] = axes.plot(x, curve.prediction, marks.MARKERS[style], color=colour, ms=3.2)
        if curve.low and curve.high:
            axes.vlines(x, curve.low, curve.high, color=colour, linewidth=0.9)
        return points
    [line] = axes.plot(curve.x, curve.prediction, **marks.line_style(style))
    if curve.low and curve.high:
        axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0)
    return line


def _interaction(axes: Axes, pair: Interaction, kinds: dict[str, str]) -> None:
    """Its legend stands beside it, since the curves may leave no corner free."""
    labels = names.shorten(pair.levels, 6) or [
        numbers.moment(round(value))
        if kinds[pair.by] == "date"
        else numbers.true_minus(numbers.ticks([float(f"{value:.4g}")])[0])
        for value in pair.values
    ]
    needed = (max(map(names.width, labels)) + _LEGEND_EMS) * _LEGEND_SIZE / 72 / plan.WIDTH
    box = axes.get_position()
    axes.set_position((box.x0, box.y0, min(box.width, 1 - box.x0 - needed), box.height))
    _heights(axes, pair.curves)
    axes.legend(
        _curves(axes, kinds[pair.column], pair.curves),
        labels,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        borderaxespad=0.4,
        fontsize=_LEGEND_SIZE,
        handlelength=1.6,
        labelspacing=0.15,
    )
