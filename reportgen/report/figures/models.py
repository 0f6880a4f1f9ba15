"""Figures that compare the fitted models, and that examine the chosen one."""

from collections.abc import Iterable
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reportgen.analysis.judgements import Judgements
from reportgen.records.effects import Importance
from reportgen.records.results import Results
from reportgen.report import names, numbers
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.plan import COEFFICIENT_TERMS, plotted_classes
from reportgen.report.figures.style import FAINT, MUTED
from reportgen.report.looks import distinct_models, leading_terms, looks
from reportgen.report.vocabulary import vocabulary
from reportgen.text import upper_first

_STRIPE = "#eef2f6"
_DIRECTIONS = {"up": " (+)", "down": " (−)"}


def _model_rows(axes: Axes, results: Results, values: Iterable[float]) -> str:
    """A row for each model on an error axis, with the chosen one on a stripe."""
    keys, look = distinct_models(results), looks(results)
    scales.rows(axes, [look[key].label for key in keys])
    note = scales.errors(axes, "x", values, pad=0.08)
    row = keys.index(results.chosen.family)
    axes.axhspan(row - 0.5, row + 0.5, color=_STRIPE, linewidth=0)
    return note


def _model_margin(results: Results) -> float:
    return layout.margin_for(look.label for look in looks(results).values())


def summary(figure: Figure, results: Results) -> None:
    leading = Judgements(results).weighty
    if results.curves and results.chosen.family in results.curves.by_family:
        errors, fit = layout.panels(figure, [_model_margin(results), 1.05], [1.2, 1])
        curve = results.curves.by_family[results.chosen.family]
        marks.one_feature(fit, results, [curve])
        fit.plot(results.curves.x, curve, color=looks(results)[results.chosen.family].colour)
        fit.set_title("The chosen model")
    elif len(leading) > 1:
        short = names.shorten((each.column for each in leading), 12)
        pairs = zip(short, leading, strict=True)
        signs = {} if plotted_classes(results) else _DIRECTIONS
        labels = [
            name + " etc." * bool(each.members) + signs.get(each.direction, "")
            for name, each in pairs
        ]
        margins = [_model_margin(results), 0.65 + layout.margin_for(labels)]
        errors, shares = layout.panels(figure, margins, [1.6, 1])
        _shares(shares, leading, labels)
    else:
        [errors] = layout.panels(figure, [0.7 + _model_margin(results)], right=1.0)
    _scores(errors, results)


def _scores(axes: Axes, results: Results) -> None:
    """Each model's error on the test rows, or without them in cross-validation."""
    words, scores = vocabulary(results), {}
    for key in distinct_models(results):
        model = results.chosen if key == results.chosen.family else results.models[key]
        error = model.test.error if model.test else words.loss.of(model.cv_loss)
        scores[key] = error, (model.test and model.test.error_interval) or (error, error)
    note = _model_rows(axes, results, [v for mid, ends in scores.values() for v in (mid, *ends)])
    floor, beside = axes.get_xlim()[0], axes.get_yaxis_transform()
    for row, (key, (error, ends)) in enumerate(scores.items()):
        style = marks.family_style(looks(results)[key], markevery=[1], clip_on=False)
        axes.plot(np.maximum([ends[0], error, ends[1]], floor), [row] * 3, **style)
        text = numbers.true_minus(numbers.number(error))
        axes.text(1.02, row, text, transform=beside, size=8, va="center_baseline")
    source = "Test" if results.chosen.test else marks.validation_name(results)
    name = upper_first(words.error if results.chosen.test else words.loss.name)
    axes.set(title=f"{source} error of each model", xlabel=f"{name}{note}; lower is better")


def _shares(axes: Axes, leading: list[Importance], labels: list[str]) -> None:
    scales.rows(axes, labels, slots=4)
    axes.set(title="Columns that weigh most", xlabel="Share among those tried")
    shares = [each.share for each in leading]
    marks.bars(axes, shares, map(numbers.percent, shares))


def comparison(figure: Figure, results: Results) -> None:
    keys, look, curves = distinct_models(results), looks(results), results.curves
    models = [results.models[key] for key in keys]
    margins = [_model_margin(results), 0.75 if curves else 0.3]
    errors, beside = layout.panels(figure, margins, [1, 1] if curves else [3, 1], top=0.27)
    floor, loss = min(model.cv_loss for model in models) / 100, vocabulary(results).loss
    values = [max(model.training_loss, floor) for model in models]
    values += [end for model in models for end in (model.cv_loss, model.cv_loss + model.cv_se)]
    values += [max(model.cv_loss - model.cv_se, model.cv_loss / 2) for model in models]
    errors.set_xlabel(marks.loss_label(results) + _model_rows(errors, results, loss.each(values)))
    left = errors.get_xlim()[0]
    for row, (key, model) in enumerate(zip(keys, models, strict=True)):
        reach = np.maximum(loss.each(model.cv_loss + model.cv_se * np.array([-1, 0, 1])), left)
        training = [max(loss.of(model.training_loss), left), reach[1]]
        gap = {"color": FAINT, "markeredgecolor": look[key].colour, "linewidth": 0.6}
        style = marks.family_style(look[key], hollow=True, markevery=[0], clip_on=False, **gap)
        if loss.of(model.training_loss) < left:
            style["marker"] = "<"  # it lies off the scale
        errors.plot(training, [row] * 2, **style)
        errors.plot(reach, [row] * 3, **marks.family_style(look[key], markevery=[1]))
    legend = [
        marks.handle("Training", color=MUTED, marker="o", markerfacecolor="white", linestyle=""),
        marks.handle(f"{marks.validation_name(results)} ± 1 SE", color=MUTED, marker="o"),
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
    scales.rows(beside, [""] * len(keys))
    beside.set_xlabel("Terms kept")
    kept = [model.nonzero for model in models]
    marks.bars(beside, kept, map(numbers.count, kept), [look[key].colour for key in keys])


def coefficients(figure: Figure, results: Results) -> None:
    terms = leading_terms(results, COEFFICIENT_TERMS)
    labels = names.shorten(terms, 18)
    [axes] = layout.panels(figure, [layout.margin_for(labels)], top=0.27)
    scales.rows(axes, labels)
    at_degree = results.unpenalized_best.term_set == results.term_set
    unpenalized = results.keys.unpenalized_best if at_degree else results.keys.unpenalized
    keys, look = (
        [unpenalized] * (not results.models[unpenalized].separated) + [*results.sweeps],
        looks(results),
    )
    values = {
        key: np.array([results.models[key].standardized.get(term, np.nan) for term in terms])
        for key in keys
    }
    # Wild unpenalized coefficients stop at the edge, as arrows, so that the others stay apart.
    linked = vocabulary(results).link or results.chosen.smearing is not None
    target_sd = 1.0 if linked else results.profile.sd
    reach = max(target_sd, 4 * np.abs(np.nan_to_num([values[key] for key in results.sweeps])).max())
    shown = np.clip(np.nan_to_num(list(values.values())), -reach, reach)
    scales.linear(axes, "x", [0, shown.min(), shown.max()])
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
    fit, spread, shape = layout.panels(figure, [0.55, 0.65, 0.6], [1, 1, 0.85])
    marks.predicted_against_actual(fit, results.residuals)
    scales.linear(spread, "x", predicted if np.ptp(predicted) else [*actual, *predicted])
    scales.linear(spread, "y", [0, *errors])
    marks.dots(spread, predicted, errors)
    spread.axhline(0, **marks.REFERENCE)
    spread.set(title="Residuals", xlabel="Predicted", ylabel="Actual − predicted")
    marks.histogram(shape, results.residuals.histogram)
    shape.set(title="Their distribution", xlabel="Actual − predicted", ylabel="Rows")
    shape.yaxis.set_label_coords(-0.3 / layout.length(shape, "x"), 0.5)
