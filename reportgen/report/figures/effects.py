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


def effects(figure: Figure, results: Results) -> None:
    shown, pair = plan.plotted_effects(results), results.interaction
    kinds = marks.kinds(results)
    rows, columns = plan.panel_grid(len(shown) + bool(pair))
    left = 1.4 if columns == 1 else 0.62
    across = (plan.WIDTH - left - (0.75 if columns == 1 else -0.22)) / columns
    classes = plan.plotted_classes(results)
    up = (figure.get_figheight() - plan.class_legend_height(results)) / rows
    curves = [_lines(each.curve, classes) for each in shown if each.curve]

    def panel(
        index: int, title: str, column: str, own: list[EffectCurve], scale: list[EffectCurve]
    ) -> Axes:
        row, place = divmod(index, columns)
        bottom = (rows - 1 - row) * up + 0.28
        axes = layout.add_axes(figure, left + place * across, bottom, across - 0.36, up - 0.5)
        heights = (v for c in scale for v in (*c.prediction, *(c.low or ()), *(c.high or ())))
        scales.linear(axes, "y", heights, pad=0.08)
        if own[0].levels:
            scales.levels(axes, own[0].levels)
        else:
            scales.feature(axes, kinds[column], [x for curve in own for x in curve.x])
        axes.set_title(title, size=8.5)
        return axes

    room = across / layout.EM - 3
    short = names.shorten((each.column for each in shown), room - 5)
    for index, (each, name, own) in enumerate(zip(shown, short, curves, strict=True)):
        title = name + f" (+{len(each.moves_with)} more)" * bool(each.moves_with)
        axes = panel(index, title, each.column, own, [c for lines in curves for c in lines])
        _curves(axes, own)
        floor = np.full(len(each.rug), axes.get_ylim()[0])
        axes.plot(each.rug, floor, "|", color=MUTED, markersize=8, markeredgewidth=0.4)
    if pair:
        title = ", by ".join(names.shorten([pair.column, pair.by], room / 2 - 1))
        title += f": {names.shorten([pair.of_class], 5)[0]}" if pair.of_class else ""
        axes = panel(len(shown), title, pair.column, pair.curves, pair.curves)
        _interaction(axes, pair, kinds[pair.by])
    label = marks.target_label(results, figure.get_figheight() / layout.EM - 7)
    label = f"Probability of {label}" if vocabulary(results).event else f"Predicted {label}"
    if classes:
        label = "Probability of each class"
        marks.class_legend(figure, results)
    figure.text((left - 0.54) / plan.WIDTH, 0.5, label, rotation=90, ha="center", va="center")


def _lines(curve: EffectCurve, classes: list[str]) -> list[EffectCurve]:
    if not curve.by_class:
        return [curve]
    return [replace(curve, prediction=curve.by_class[c], low=None, high=None) for c in classes]


def _curves(axes: Axes, curves: list[EffectCurve]) -> list[Line2D]:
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


def _interaction(axes: Axes, pair: Interaction, kind: str) -> None:
    labels = names.shorten(pair.levels, 6) or [
        numbers.moment(round(value))
        if kind == "date"
        else numbers.true_minus(numbers.ticks([float(f"{value:.4g}")])[0])
        for value in pair.values
    ]
    lines = _curves(axes, pair.curves)
    axes.legend(lines, labels, loc="best", fontsize=7, handlelength=1.6, labelspacing=0.15)
