"""The chosen model read by source column: importance, contrasts and bounds."""

import math
from typing import Literal

import numpy as np
from msgspec import structs
from scipy import sparse

from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.describe import Subsample
from reportgen.arrays import Floats
from reportgen.records.results import Chosen, Importance, Interval, Model, Scores


def chosen_record(family: str, model: Model, fitted: Refit, out_of_fold: Scores | None) -> Chosen:
    return Chosen(
        **structs.asdict(model),
        family=family,
        clipping=_clipping(fitted),
        smearing=next(iter(fitted.link.smearing), None),
        log_bounds=fitted.link.bounds,
        refit_mse=float(fitted.fits.train_loss[0]),
        out_of_fold=out_of_fold,
        equation_digits=_equation_digits(fitted),
        contrasts=_contrasts(fitted),
    )


def importance(fitted: Refit, sample: Subsample, means: Floats) -> list[Importance]:
    """The spread of what predictions lose when a column is held at its mean."""
    encoder, slopes, features = fitted.encoder, fitted.slopes, fitted.encoder.options.features
    x = sample.for_terms(len(slopes))
    terms = encoder(x)
    if encoder.components is None:
        columns = encoder.inputs.column.tolist()
        pairs = [
            (k, c) for k in np.flatnonzero(slopes) for c in {columns[f] for f in encoder.terms[k]}
        ]
        own, column = np.array(pairs, int).reshape(-1, 2).T
        by_column = sparse.csr_array((slopes[own], (column, own)), (len(features), len(slopes)))
        parts = (by_column @ terms.T).T
    else:
        factors, inputs = terms[:, : encoder.factors], encoder.standardize(x)
        parts = np.zeros(x.shape)
        for column in np.unique(encoder.inputs.column):
            own = encoder.inputs.column == column
            without = factors - inputs[:, own] @ encoder.components[:, own].T
            parts[:, column] = (terms - encoder.expand(without)) @ slopes
    effects = parts.std(axis=0)
    used = np.argsort(-effects, kind="stable")[: np.count_nonzero(effects)].tolist()

    centred = np.nan_to_num(x - means)
    trend = np.einsum("ij,ij->j", centred, parts - parts.mean(axis=0)) / len(x)
    steady = np.abs(trend) >= 0.7 * effects * centred.std(axis=0)

    def direction(k: int) -> Literal["up", "down", "mixed", "levels"]:
        if features[k].kind == "category":
            return "levels"
        return "mixed" if not steady[k] else "up" if trend[k] > 0 else "down"

    total = float(effects.sum())
    return [
        Importance(
            column=features[k].name,
            effect=float(effects[k]),
            share=float(effects[k]) / total,
            direction=direction(k),
        )
        for k in used
    ]


def _contrasts(fitted: Refit) -> dict[str, dict[str, float]]:
    """Each level against the average row, with the other columns at their means."""
    encoder, slopes = fitted.encoder, fitted.slopes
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
    if encoder.bounds is None:
        return {}
    used = {
        k
        for at in np.flatnonzero(fitted.slopes)
        if len(term := encoder.terms[at]) > 1
        for k in term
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
    intercept, plain = fitted.in_own_units()
    ranges = encoder.ranges if encoder.component_ranges is None else encoder.component_ranges
    largest = np.abs(ranges).max(axis=1).tolist()
    parts = [
        plain[k] * math.prod(largest[f] for f in encoder.terms[k]) for k in np.flatnonzero(plain)
    ]
    size = math.hypot(intercept, *parts)
    if not size or not error:
        return 6
    return math.ceil(min(12, max(3, math.log10(size / (0.02 * error)) + 0.3)))
