"""Figures that compare the fitted models, and that examine the chosen one."""

import math
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reportgen.analysis.judgements import Judgements
from reportgen.records.effects import Importance
from reportgen.records.results import Results
from reportgen.report import names, numbers
from reportgen.report.figures import axes as ax
from reportgen.report.figures import marks
from reportgen.report.figures.plan import COEFFICIENT_TERMS
from reportgen.report.figures.style import FAINT, MUTED, SLATE
from reportgen.report.looks import distinct_models, leading_terms, looks

_STRIPE = "#eef2f6"
_DIRECTIONS = {"up": " (+)", "down": " (−)"}


def _model_rows(axes: Axes, results: Results, values: list[float]) -> str:
    """A row for each model on an error axis, with the chosen one on a stripe."""
    keys, look = distinct_models(results), looks(results)
    ax.rows(axes, [look[key].label for key in keys])
    note = ax.errors(axes, "x", values, pad=0.08)
    row = keys.index(results.chosen.family)
    axes.axhspan(row - 0.5, row + 0.5, color=_STRIPE, linewidth=0)
    return note


def _model_margin(results: Results) -> float:
    return ax.margin_for(look.label for look in looks(results).values())


def summary(figure: Figure, results: Results) -> None:
    leading = Judgements(results).weighty
    if results.curves and results.chosen.family in results.curves.by_family:
        errors, fit = ax.panels(figure, [_model_margin(results), 0.75], [1.2, 1])
        curve = results.curves.by_family[results.chosen.family]
        marks.one_feature(fit, results, [curve])
        fit.plot(results.curves.x, curve, color=looks(results)[results.chosen.family].colour)
        fit.set_title("The chosen model")
    elif len(leading) > 1:
        short = names.shorten((each.column for each in leading), 12)
        pairs = zip(short, leading, strict=True)
        labels = [
            name + " etc." * bool(each.members) + _DIRECTIONS.get(each.direction, "")
            for name, each in pairs
        ]
        margins = [_model_margin(results), 0.3 + ax.margin_for(labels)]
        errors, shares = ax.panels(figure, margins, [1.45, 1])
        _shares(shares, leading, labels)
    else:
        [errors] = ax.panels(figure, [0.7 + _model_margin(results)], right=1.0)

    scores = {}
    for key in distinct_models(results):
        model = results.chosen if key == results.chosen.family else results.models[key]
        rmse = model.test.error if model.test else math.sqrt(model.cv_loss)
        scores[key] = rmse, (model.test and model.test.error_interval) or (rmse, rmse)
    note = _model_rows(
        errors, results, [v for rmse, ends in scores.values() for v in (rmse, *ends)]
    )
    floor = errors.get_xlim()[0]
    for row, (key, (rmse, ends)) in enumerate(scores.items()):
        style = marks.family_style(looks(results)[key], markevery=[1], clip_on=False)
        errors.plot(np.maximum([ends[0], rmse, ends[1]], floor), [row] * 3, **style)
    source = "Test" if results.chosen.test else marks.error_name(results)
    rmse_name = "RMSE" if results.chosen.test else f"R{marks.mse_name(results)}"
    errors.set(title=f"{source} error of each model", xlabel=f"{rmse_name}{note}; lower is better")


def _shares(axes: Axes, leading: list[Importance], labels: list[str]) -> None:
    ax.rows(axes, labels, slots=4)
    largest = max(each.share for each in leading) or 1
    axes.set_xlim(0, 1.25 * largest)
    axes.spines.bottom.set_visible(False)
    axes.set(title="Columns that weigh most", xlabel="Share of the importance")
    shares = [each.share for each in leading]
    bars = axes.barh(range(len(shares)), shares, 0.6, color=SLATE)
    axes.bar_label(bars, list(map(numbers.percent, shares)), padding=3, size=8)


def comparison(figure: Figure, results: Results) -> None:
    keys, look, curves = distinct_models(results), looks(results), results.curves
    models = [results.models[key] for key in keys]
    margins = [_model_margin(results), 0.75 if curves else 0.3]
    errors, beside = ax.panels(figure, margins, [1, 1] if curves else [3, 1], top=0.27)
    floor = min(model.cv_loss for model in models) / 100
    values = [max(model.train_loss, floor) for model in models]
    values += [end for model in models for end in (model.cv_loss, model.cv_loss + model.cv_se)]
    values += [max(model.cv_loss - model.cv_se, model.cv_loss / 2) for model in models]
    errors.set_xlabel(marks.mse_name(results) + _model_rows(errors, results, values))
    left = errors.get_xlim()[0]
    for row, (key, model) in enumerate(zip(keys, models, strict=True)):
        reach = np.maximum(model.cv_loss + model.cv_se * np.array([-1, 0, 1]), left)
        training = [max(model.train_loss, left), reach[1]]
        gap = {"color": FAINT, "markeredgecolor": look[key].colour, "linewidth": 0.6}
        style = marks.family_style(look[key], hollow=True, markevery=[0], clip_on=False, **gap)
        if model.train_loss < left:
            style["marker"] = "<"  # it lies off the scale
        errors.plot(training, [row] * 2, **style)
        errors.plot(reach, [row] * 3, **marks.family_style(look[key], markevery=[1]))
    legend = [
        marks.handle("Training", color=MUTED, marker="o", markerfacecolor="white", linestyle=""),
        marks.handle(f"{marks.error_name(results)} ± 1 SE", color=MUTED, marker="o"),
    ]
    marks.legend(figure, legend)

    if curves:
        marks.one_feature(beside, results, curves.by_family.values())
        for key, start in zip(
            keys, cycle(range(0, len(curves.x) // 3 + 1, len(curves.x) // 18 + 1))
        ):
            if key in curves.by_family:
                every = (start, len(curves.x) // 3 + 1)
                style = marks.family_style(look[key], linewidth=0.9, markevery=every)
                beside.plot(curves.x, curves.by_family[key], **style)
        return
    ax.rows(beside, [""] * len(keys))
    most = max(1, *(model.nonzero for model in models))
    beside.set(xlim=(0, 1.35 * most), xlabel="Terms kept")
    beside.spines.bottom.set_visible(False)
    kept = [model.nonzero for model in models]
    bars = beside.barh(range(len(keys)), kept, 0.5, color=[look[key].colour for key in keys])
    beside.bar_label(bars, list(map(numbers.count, kept)), padding=3, size=8)


def coefficients(figure: Figure, results: Results) -> None:
    terms = leading_terms(results, COEFFICIENT_TERMS)
    labels = names.shorten(terms, 18)
    [axes] = ax.panels(figure, [ax.margin_for(labels)], top=0.27)
    ax.rows(axes, labels)
    at_degree = results.models["ols_best"].term_set == results.term_set
    keys, look = ["ols_best" if at_degree else "ols", *results.sweeps], looks(results)
    values = {
        key: np.array([results.models[key].standardized.get(term, np.nan) for term in terms])
        for key in keys
    }
    # Wild OLS coefficients stop at the edge, as arrows, so that the others stay apart.
    target_sd = results.profile.sd if results.chosen.smearing is None else 1.0
    reach = max(target_sd, 4 * np.abs(np.nan_to_num([values[key] for key in results.sweeps])).max())
    shown = np.clip(np.nan_to_num(list(values.values())), -reach, reach)
    ax.linear(axes, "x", [0, shown.min(), shown.max()])
    stripes = [(*axes.get_xlim(), row - 0.5, row + 0.5) for row in range(0, len(terms), 2)]
    marks.boxes(axes, stripes, _STRIPE)
    axes.axvline(0, **marks.REFERENCE)
    legend: list[Line2D] = []
    for place, (key, x) in enumerate(values.items()):
        y = np.arange(len(terms)) + 0.8 / len(keys) * (place - (len(keys) - 1) / 2)
        style = marks.family_style(look[key], linestyle="")
        style["markersize"] *= 0.85
        inside = np.where(np.abs(x) <= reach, x, np.nan)
        legend += axes.plot(inside, y, label=look[key].label, **style)
        for sign, arrow in ((-1, "<"), (1, ">")):
            if (beyond := sign * x > reach).any():
                style["marker"] = arrow
                axes.plot([sign * reach] * beyond.sum(), y[beyond], **style)
    if any((np.abs(x) > reach).any() for x in values.values()):
        legend.append(marks.handle("Off the scale", color=look[keys[0]].colour, marker=">", ls=""))
    axes.set_xlabel("Standardized coefficient")
    marks.legend(figure, legend)


def residuals(figure: Figure, results: Results) -> None:
    assert results.residuals
    actual, predicted = results.residuals.actual, results.residuals.predicted
    errors = np.subtract(actual, predicted)
    fit, spread, shape = ax.panels(figure, [0.55, 0.65, 0.6], [1, 1, 0.85])
    for side in ("x", "y"):
        ax.linear(fit, side, [*actual, *predicted])
    marks.dots(fit, actual, predicted)
    fit.plot(fit.get_xlim(), fit.get_xlim(), **marks.REFERENCE)
    fit.set(title="Predicted against actual", xlabel="Actual", ylabel="Predicted")
    ax.linear(spread, "x", predicted if np.ptp(predicted) else [*actual, *predicted])
    ax.linear(spread, "y", [0, *errors])
    marks.dots(spread, predicted, errors)
    spread.axhline(0, **marks.REFERENCE)
    spread.set(title="Residuals", xlabel="Predicted", ylabel="Actual − predicted")
    marks.histogram(shape, results.residuals.histogram)
    shape.set(title="Their distribution", xlabel="Actual − predicted", ylabel="Rows")
    shape.yaxis.set_label_coords(-0.3 / ax.length(shape, "x"), 0.5)
