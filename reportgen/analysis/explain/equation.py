"""The chosen model as an equation: its contrasts, bounds and digits."""

import math

import numpy as np
from msgspec import structs

from reportgen.analysis.evaluate.refit import Refit
from reportgen.records.results import Chosen, Model
from reportgen.records.scores import AnyScores, Interval


def chosen_record(
    family: str, model: Model, fitted: Refit, out_of_fold: AnyScores | None
) -> Chosen:
    return Chosen(
        **structs.asdict(model),
        family=family,
        clipping=_clipping(fitted),
        smearing=next(iter(fitted.link.smearing), None),
        log_bounds=fitted.link.bounds,
        out_of_fold=out_of_fold,
        equation_digits=_equation_digits(fitted),
        contrasts=_contrasts(fitted),
    )


def _contrasts(fitted: Refit) -> dict[str, dict[str, float]]:
    """Each level against the average row, with the other columns at their means."""
    encoder, slopes = fitted.encoder, fitted.model.slopes[0]
    if fitted.link.outputs > 1:
        return {}
    per_input = slopes[: encoder.factors]
    if encoder.components is not None:
        per_input = per_input @ encoder.components
    # A product with another column is 0 at that column's mean. Only these have products within one.
    curved = len(slopes) > encoder.factors and (encoder.options.textbook or encoder.options.pca)
    found = {}
    for column, levels, span, own in encoder.level_inputs():
        if not per_input[span].any():
            continue
        effects = own @ per_input[span]
        if curved:
            inputs = np.zeros((len(levels) + 1, len(per_input)))
            inputs[:-1, span] = own
            predicted = encoder.from_inputs(inputs) @ slopes
            effects = predicted[:-1] - predicted[-1]
        names = [encoder.level_name(column, level) for level in levels]
        found[encoder.options.features[column].name] = dict(
            zip(names, effects.tolist(), strict=True)
        )
    return found


def _clipping(fitted: Refit) -> dict[str, Interval]:
    encoder = fitted.encoder
    if encoder.bounds is None and not encoder.hinges:
        return {}
    used = {
        k for at in np.flatnonzero(fitted.used) if at >= encoder.factors for k in encoder.terms[at]
    }
    ranges = encoder.component_ranges
    if ranges is None:
        ranges, used = encoder.ranges, {k for k in used if not encoder.inputs.is_indicator[k]}
    return {
        encoder.factor_names[k]: (float(ranges[k, 0]), float(ranges[k, 1])) for k in sorted(used)
    }


def _equation_digits(fitted: Refit) -> int:
    """Enough that rounding the coefficients moves a prediction by under 2% of the error."""
    encoder, error = fitted.encoder, float(fitted.fits.train_loss[0]) ** 0.5
    intercept, plain = (
        np.abs(each).max(axis=0) for each in zip(*fitted.in_own_units(), strict=True)
    )
    ranges = encoder.ranges if encoder.component_ranges is None else encoder.component_ranges
    largest = np.abs(ranges).max(axis=1).tolist()
    parts = [
        plain[k] * math.prod(largest[f] for f in encoder.terms[k]) for k in np.flatnonzero(plain)
    ]
    size = math.hypot(intercept, *parts)
    if not size or not error:
        return 6
    return math.ceil(min(12, max(3, math.log10(size / (0.02 * error)) + 0.3)))
