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
        refit_loss=float(fitted.fits.train_loss[0]),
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
    found = {}
    for column, alone in encoder.levels.items():
        own = encoder.inputs.column == column
        if per_input[own].any():
            levels = [*alone, -1] if column in encoder.pooled else list(alone)
            x = np.full((len(levels), len(encoder.options.features)), -1.0)
            x[:, column] = levels
            inputs = np.vstack([encoder.standardize(x) * own, np.zeros(len(own))])
            *effects, average = (encoder.from_inputs(inputs) @ slopes).tolist()
            names = [encoder.level_name(column, level) for level in levels]
            found[encoder.options.features[column].name] = {
                name: effect - average for name, effect in zip(names, effects, strict=True)
            }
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
