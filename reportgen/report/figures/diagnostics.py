"""How the chosen model's probabilities and counts compare with what happened."""

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.records.results import Results
from reportgen.records.scores import ClassCurves, Confusion
from reportgen.report import numbers
from reportgen.report.figures import layout, marks, plan, scales
from reportgen.report.figures.style import FAINT, INK


def classification(figure: Figure, results: Results) -> None:
    found, classes = results.classification, plan.plotted_classes(results)
    assert found
    top = 0.25 + max(0.2, plan.class_legend_height(results))
    roc, precision, calibration = layout.panels(figure, [0.55, 0.6, 0.62], top=top)
    roc.set(title="ROC curve", xlabel="1 − specificity", ylabel="Sensitivity")
    precision.set(title="Precision and recall", xlabel="Recall (sensitivity)", ylabel="Precision")
    calibration.set(title="Calibration", xlabel="Predicted probability", ylabel="Observed share")
    shown = [each for each in found.curves if not classes or each.label in classes]
    bins = [each for curves in shown for each in curves.calibration]
    reach = max(v for each in bins for v in (each.predicted, *(each.observed.interval or ())))
    for side in ("x", "y"):
        scales.share(roc, side)
        scales.linear(calibration, side, [0, reach], pad=0.04)
    scales.share(precision, "x")
    scales.linear(precision, "y", [0, *(v for each in shown for v in each.precisions)], pad=0.04)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], **marks.REFERENCE)
    for each in shown:
        index = classes.index(each.label) if classes else 0
        style = marks.line_style(index, linewidth=1)
        roc.plot(each.false_positive_rates, each.true_positive_rates, **style)
        precision.plot(each.true_positive_rates, each.precisions, drawstyle="steps-pre", **style)
        _calibration(calibration, each, index, intervals=not classes)
    if classes:
        marks.class_legend(figure, results)
        return
    precision.axhline(shown[0].share, **marks.REFERENCE)
    handles = [marks.handle("Chance, or perfect calibration", **marks.REFERENCE)]
    for confusion, marker in ((found.confusion, "o"), (found.tuned, "s")):
        if confusion:
            style = {"color": INK, "marker": marker, "markerfacecolor": "none", "linestyle": ""}
            _operating_point(roc, precision, confusion, style)
            label = numbers.true_minus(f"Threshold {numbers.number(confusion.threshold, 2)}")
            handles.append(marks.handle(label, **style))
    marks.legend(figure, handles)


def _calibration(axes: Axes, curves: ClassCurves, index: int, *, intervals: bool) -> None:
    style = marks.line_style(index, linewidth=0.7, marker=marks.MARKERS[index])
    bins = curves.calibration
    axes.plot([b.predicted for b in bins], [b.observed.value for b in bins], markersize=3, **style)
    for each in bins if intervals else ():
        if each.observed.interval:
            axes.plot([each.predicted] * 2, each.observed.interval, color=style["color"], lw=0.6)


def _operating_point(roc: Axes, precision: Axes, at: Confusion, style: dict[str, Any]) -> None:
    specificity, sensitivity = at.recall
    if specificity and sensitivity:
        roc.plot(1 - specificity.value, sensitivity.value, **style)
    if sensitivity and (right := at.precision[-1]):
        precision.plot(sensitivity.value, right.value, **style)


def frequencies(figure: Figure, results: Results) -> None:
    fit = results.count_fit
    assert fit and results.residuals
    counts, points = layout.panels(figure, [0.55, 0.7], [2.1, 1], top=0.45)
    x = np.arange(len(fit.starts))
    scales.levels(counts, bin_names(fit.starts))
    scales.linear(counts, "y", [0, 1.08 * max(*fit.observed, *fit.poisson)], pad=0)
    counts.set(title="How often each count occurs", ylabel="Rows")
    handles = [counts.bar(x, fit.observed, 0.8, color=FAINT)[0]]
    handles[0].set_label("Observed")
    expected = {"Expected by Poisson": fit.poisson}
    if fit.dispersion.linear or fit.dispersion.quadratic:
        expected["Expected with overdispersion"] = fit.negative_binomial
    lines = [
        counts.plot(x, rows, label=label, marker=marks.MARKERS[i], ms=3, **marks.line_style(i))[0]
        for i, (label, rows) in enumerate(expected.items())
    ]
    marks.legend(figure, [*handles, *lines])
    marks.predicted_against_actual(points, results.residuals)


def bin_names(starts: list[int]) -> list[str]:
    closed = (f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(starts))
    return [*closed, f"{starts[-1]}+"]
