"""Figures of how the rows were split, and of how the errors varied."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reportgen.records.outcome import NEVER_VALIDATED, TEST
from reportgen.records.results import BiasVariance, LearningCurve, Results
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.plan import NUMBERED_FOLDS, SPLIT_FOLDS
from reportgen.report.figures.style import MUTED, PALE, SLATE
from reportgen.report.figures.sweeps import alpha_axis
from reportgen.report.looks import LOOKS, distinct_models, looks
from reportgen.report.vocabulary import Loss, vocabulary

_ROLE_COLOURS = {"Fitted on": PALE, "Validated on": SLATE, "Held out for the test": "#E69F00"}


def split(figure: Figure, results: Results) -> None:
    design = results.split
    in_time = design.cv_design == "time"
    fitted, validated, tested = _ROLE_COLOURS

    def role(own: int, fold: int | None) -> str | None:
        if own == TEST:
            return tested if fold is None else None
        if own == fold:
            return validated
        later = in_time and fold is not None and own != NEVER_VALIDATED and own > fold
        return None if later else fitted

    shown = sorted({fold for fold in design.picture if fold >= 0})[:SPLIT_FOLDS]
    labels = [*(f"Fold {fold + 1}" for fold in shown), "Final fit"]
    [axes] = layout.panels(figure, [layout.margin_for(labels)], top=0.22, bottom=0.22, right=0.05)
    scales.rows(axes, labels)
    axes.tick_params(labelsize=7.5)
    axes.set_xlim(0, max(1, len(design.picture)))
    axes.spines.bottom.set_visible(False)
    axes.xaxis.set_label_coords(0.5, -0.06 / layout.length(axes, "y"))
    axes.set_xlabel(f"Rows, from first to last in {'time' if in_time else 'the file'}")
    cells: dict[str | None, list[marks.Box]] = {}
    for row, fold in enumerate([*shown, None]):
        start = 0
        for name, run in groupby(role(own, fold) for own in design.picture):
            stop = start + len(list(run))
            cells.setdefault(name, []).append((start, stop, row - 0.4, row + 0.4))
            start = stop
    used = {name: colour for name, colour in _ROLE_COLOURS.items() if name in cells}
    for name, colour in used.items():
        marks.boxes(axes, cells[name], colour)
    marks.legend(figure, [Patch(color=c, label=name) for name, c in used.items()], handlelength=1)


def folds(figure: Figure, results: Results) -> None:
    [axes] = layout.panels(figure, [0.6], top=0.27)
    look, loss = looks(results), vocabulary(results).loss
    lines = {key: loss.each(results.models[key].fold_loss) for key in distinct_models(results)}
    total = len(results.chosen.fold_loss)
    x = np.arange(1, total + 1)
    values = sorted(value for line in lines.values() for value in line)
    numbered = total <= NUMBERED_FOLDS
    # The errors of single rows reach down to nothing, which would flatten the rest.
    note = scales.errors(axes, "y", values if numbered else values[len(values) // 20 :], pad=0.08)
    scales.linear(axes, "x", [0.6, total + 0.4], pad=0, whole=True)
    axes.set(
        ylabel=marks.loss_label(results) + note,
        xlabel="Fold" if numbered else "Folds, by rising error",
    )
    if numbered:
        axes.set_xticks(x, [str(fold) for fold in x])
        axes.tick_params("x", length=0, pad=4)
        marks.boxes(axes, [(at - 0.5, at + 0.5, *axes.get_ylim()) for at in x[::2]], "#f2f4f7")
    handles: list[Line2D] = []
    for place, (key, line) in enumerate(lines.items()):
        style = marks.family_style(look[key], label=look[key].label)
        if numbered:
            shift = 0.13 * (place - (len(lines) - 1) / 2)
            handles += axes.plot(x + shift, line, ls="", **style)
        else:
            every = (place * total // 40, max(1, total // 6))
            handles += axes.plot(x, sorted(line), markevery=every, linewidth=0.8, **style)
    marks.legend(figure, handles)


def learning(figure: Figure, results: Results) -> None:
    curve, trade = results.learning_curve, results.bias_variance
    if curve and trade:
        row = layout.panels(figure, [0.55, 0.7, 0.55], [1.45, 1, 1], top=0.45)
    else:
        row = layout.panels(
            figure, [0.55, 0.7] if trade else [1.4], top=0.45, right=0.15 if trade else 1
        )
    handles = [marks.handle("Training error", color=MUTED, linestyle=marks.DASHED)]
    if curve:
        handles.append(_learning_curve(row[0], results, curve))
    if trade:
        _bias_variance(row[-2], row[-1], trade, vocabulary(results).loss)
    marks.legend(figure, handles)


def _learning_curve(axes: Axes, results: Results, curve: LearningCurve) -> Line2D:
    look = looks(results)[curve.family]
    scales.linear(axes, "x", curve.rows, whole=True)
    floor = min(curve.cv_loss) / 10
    training = [max(value, floor) for value in curve.train_loss]
    loss = vocabulary(results).loss
    low, high = loss.band(curve.cv_loss, curve.cv_se)
    note = scales.errors(axes, "y", [*loss.each([*training, *curve.cv_loss]), *high])
    marks.band(axes, curve.rows, low, high, look.colour)
    axes.plot(curve.rows, loss.each(curve.train_loss), color=MUTED, linestyle=marks.DASHED)
    axes.set(
        title=f"Learning curve: {look.label}",
        xlabel="Rows fitted on",
        ylabel=marks.loss_label(results) + note,
    )
    style = marks.family_style(look, label="Validation error ± 1 SE")
    return axes.plot(curve.rows, loss.each(curve.cv_loss), **style)[0]


def _bias_variance(variance: Axes, training: Axes, trade: BiasVariance, loss: Loss) -> None:
    spread = "SD" if loss.rooted else "Variance"
    point = "o" if len(trade.alphas) < 3 else ""
    coloured = {"color": LOOKS[trade.family].colour}
    dashed = {"color": MUTED, "linestyle": marks.DASHED}
    for axes, title, values, style in (
        (variance, f"{spread} of predictions", loss.each(trade.variance), coloured),
        (training, f"Training {loss.name}", loss.each(trade.train_loss), dashed),
    ):
        zero = alpha_axis(axes, trade.alphas)
        scales.linear(axes, "y", [0, *values])
        axes.plot([alpha or zero for alpha in trade.alphas], values, marker=point, **style)
        axes.set(title=title, xlabel=f"{LOOKS[trade.family].label} α (log scale)")
