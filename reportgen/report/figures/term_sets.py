"""The figure of each family's error by set of terms."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reportgen.analysis.judgements import Judgements
from reportgen.arrays import Floats
from reportgen.records.results import Curves, Degree, Results
from reportgen.report import names, numbers
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.style import INK
from reportgen.report.looks import LOOKS, looks
from reportgen.report.vocabulary import vocabulary

_CURVE_STYLES = ("-.", marks.DOTTED, marks.DASHED, "-")
_WITH_STRIP = 1.25  # of the height that the errors in view take
_VALUE_SIZE = 7


def degrees(figure: Figure, results: Results) -> None:
    tried = [each for each in results.term_sets if each.scores]
    curves = results.curves
    margins, shares = ([0.55, 0.5, 0.7], [1, 1, 2.1]) if curves else ([0.55, 0.7], None)
    training, validation, *fits = layout.panels(figure, margins, shares, top=0.45)
    name = marks.loss_label(results)
    _errors(training, results, tried, "train_loss", math.inf, widest=math.inf)
    training.set(title="Training error", ylabel=name)
    handles = _errors(validation, results, tried, "cv_loss", _ceiling(results, tried), widest=12)
    validation.set_title(f"{marks.validation_name(results)} error")
    if curves:
        handles += _curves(fits[0], results, curves)
    else:
        validation.set_ylabel(name + " (log scale)" * (validation.get_yscale() == "log"))
    marks.legend(figure, handles, columnspacing=0.9, handlelength=1.6)


def _ceiling(results: Results, tried: list[Degree]) -> float:
    """The highest CV loss in view, so that a bad fit cannot flatten the penalized ones."""
    penalized = [each.scores[family].cv_loss for each in tried for family in results.sweeps]
    low, wild = min(penalized), Judgements(results).wild_error
    high = max((loss for loss in penalized if loss <= wild), default=low)
    return max(high, min(high + max(2 * (high - low), low / 3), wild))


def _errors(
    axes: Axes, results: Results, tried: list[Degree], field: str, ceiling: float, widest: float
) -> list[Line2D]:
    look, loss = looks(results), vocabulary(results).loss
    lines = {
        family: np.array([getattr(each.scores[family], field) for each in tried])
        for family in LOOKS
        if family in tried[0].scores
    }
    in_view = [value for line in lines.values() for value in line if value <= ceiling]
    scales.errors(axes, "y", loss.each(in_view), pad=0.1, widest=widest)
    x, beyond = np.arange(len(tried)), np.array([*lines.values()]) > ceiling
    if beyond.any():  # a strip of its own for the arrows and their values
        axes.set_ylim(top=(axes.transAxes - axes.transData).transform((0, _WITH_STRIP))[1])
    top = axes.get_ylim()[1]
    axes.set_xlim(x[0] - 0.35, x[-1] + 0.35)
    axes.set_xlabel("Degree" + " (s: splines)" * any(each.splines for each in tried))
    named = x[:: -(-len(x) // 6)]
    axes.set_xticks(named, [f"{tried[at].degree}{'s' * tried[at].splines}" for at in named])
    handles, arrow = [], []
    for place, (family, line) in enumerate(lines.items()):
        across, up = x + 0.05 * (place - len(lines) / 2 + 0.5), loss.each(line)
        style = marks.family_style(LOOKS[family], linewidth=0.8)
        above, label = beyond[place], look[family].label.partition(",")[0]
        handles += axes.plot(across, np.where(above, np.nan, up), label=label, **style)
        if above.any():
            edge = np.where(above, top, up)
            axes.plot(across, edge, color=style["color"], ls=marks.DOTTED, lw=0.8, clip_on=False)
            style = marks.family_style(LOOKS[family], hollow=True, marker="^", linestyle="")
            arrow = axes.plot(
                across[above], [top] * above.sum(), label="Off the scale", clip_on=False, **style
            )
    _name_values(axes, np.where(beyond, loss.each([*lines.values()]), np.nan))
    return handles + arrow


def _name_values(axes: Axes, values: Floats) -> None:
    """Below the arrows of each set of terms, where there is room. Of several, the lowest."""
    slot = layout.length(axes, "x") / values.shape[1] * 72 / _VALUE_SIZE  # ems
    for at, column in enumerate(values.T):
        if len(own := np.unique(column[~np.isnan(column)])):
            text = "≥" * (len(own) > 1) + numbers.ticks([float(f"{own[0]:.3g}")])[0]
            if names.width(text) < slot:
                axes.text(at, 0.93, text, transform=axes.get_xaxis_transform(), size=_VALUE_SIZE,
                          ha="center", va="top")  # fmt: skip


def _curves(axes: Axes, results: Results, curves: Curves) -> list[Line2D]:
    marks.one_feature(axes, results, curves.by_degree.values())
    axes.set_title("Curves fitted with no penalty")
    shown = sorted(curves.by_degree)
    if len(shown) > len(_CURVE_STYLES):
        shown = sorted({shown[0], shown[len(shown) // 2], shown[-1], results.degree})
    return [
        axes.plot(
            curves.x, curves.by_degree[degree], color=INK, ls=dashes, label=f"Degree {degree}"
        )[0]
        for degree, dashes in zip(shown, _CURVE_STYLES[-len(shown) :], strict=True)
    ]
