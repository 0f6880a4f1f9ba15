"""The chosen model's average prediction along each leading column."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.records.effects import EffectCurve, Interaction
from reportgen.records.results import Results
from reportgen.report import names, numbers
from reportgen.report.figures import axes as ax
from reportgen.report.figures import marks, plan
from reportgen.report.figures.style import MUTED

_COLOURS = ("#2f5378", "#D55E00", "#009E73", "#B5568C")
_DASHES = ("-", marks.DASHED, marks.DOTTED, "-.")
_MARKERS = "os^D"


def effects(figure: Figure, results: Results) -> None:
    shown, pair = plan.plotted_effects(results), results.interaction
    kinds = {column.name: column.kind for column in results.data.columns}
    rows, columns = plan.panel_grid(len(shown) + bool(pair))
    left = 1.4 if columns == 1 else 0.62
    across = (plan.WIDTH - left - (0.75 if columns == 1 else -0.22)) / columns
    up = figure.get_figheight() / rows
    curves = [each.curve for each in shown if each.curve]

    def panel(
        index: int, title: str, column: str, own: list[EffectCurve], scale: list[EffectCurve]
    ) -> Axes:
        row, place = divmod(index, columns)
        bottom = (rows - 1 - row) * up + 0.28
        axes = ax.add_axes(figure, left + place * across, bottom, across - 0.36, up - 0.5)
        heights = (v for c in scale for v in (*c.prediction, *(c.low or ()), *(c.high or ())))
        ax.linear(axes, "y", heights, pad=0.08)
        if own[0].levels:
            ax.levels(axes, own[0].levels)
        else:
            ax.feature(axes, kinds[column], [x for curve in own for x in curve.x])
        axes.set_title(title, size=8.5)
        return axes

    room = across / ax.EM - 3
    short = names.shorten((each.column for each in shown), room - 5)
    for index, (each, name, curve) in enumerate(zip(shown, short, curves, strict=False)):
        title = name + f" (+{len(each.moves_with)} more)" * bool(each.moves_with)
        axes = panel(index, title, each.column, [curve], curves)
        _curve(axes, curve, 0, 0)
        floor = np.full(len(each.rug), axes.get_ylim()[0])
        axes.plot(each.rug, floor, "|", color=MUTED, markersize=8, markeredgewidth=0.4)
    if pair:
        title = ", by ".join(names.shorten([pair.column, pair.by], room / 2 - 1))
        axes = panel(len(shown), title, pair.column, pair.curves, pair.curves)
        _interaction(axes, pair, kinds[pair.by])
    label = "Predicted " + marks.target_label(results, figure.get_figheight() / ax.EM - 6)
    figure.text((left - 0.54) / plan.WIDTH, 0.5, label, rotation=90, ha="center", va="center")


def _curve(axes: Axes, curve: EffectCurve, style: int, shift: float, label: str = "") -> None:
    colour = _COLOURS[style]
    if curve.levels or len(curve.x) <= 2:
        x = np.add(curve.x, shift * bool(curve.levels))
        axes.plot(x, curve.prediction, _MARKERS[style], color=colour, markersize=3.2, label=label)
        if curve.low and curve.high:
            axes.vlines(x, curve.low, curve.high, color=colour, linewidth=0.9)
        return
    axes.plot(curve.x, curve.prediction, color=colour, linestyle=_DASHES[style], label=label)
    if curve.low and curve.high:
        axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0)


def _interaction(axes: Axes, pair: Interaction, kind: str) -> None:
    labels = names.shorten(pair.levels, 6) or [
        str(np.datetime64(round(value), "D"))
        if kind == "date"
        else numbers.number(value).replace("-", "−")
        for value in pair.values
    ]
    for style, curve in enumerate(pair.curves):
        _curve(axes, curve, style, 0.15 * (style - (len(labels) - 1) / 2), "curve")
    lines = axes.get_legend_handles_labels()[0]
    axes.legend(lines, labels, loc="best", fontsize=7, handlelength=1.6, labelspacing=0.15)
