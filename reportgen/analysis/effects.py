"""The chosen model read by source column: importance, contrasts, bounds and curves."""

from typing import Literal

import numpy as np
from scipy import sparse

from reportgen.analysis.describe import thin
from reportgen.analysis.design import Design
from reportgen.analysis.refit import Refit, refit
from reportgen.analysis.results import Curves, Importance, Interval
from reportgen.analysis.selection import Selection
from reportgen.data.dataset import Floats

_CELLS = 2_000_000
_CURVE_POINTS = 80


def sample_rows(design: Design, terms: int) -> Floats:
    """As many of the sampled rows as can be expanded to this many terms at once."""
    return design.sample.x[thin(design.sample.count, max(500, _CELLS // terms))]


def importance(design: Design, fitted: Refit) -> list[Importance]:
    """The spread of what predictions lose when a column is held at its mean."""
    encoder, slopes = fitted.candidate.stage.full.terms, fitted.model.slopes[0]
    features = design.dataset.features
    x = sample_rows(design, len(slopes))
    terms = encoder(x)
    if encoder.components is None:
        columns = encoder.columns.tolist()
        pairs = [
            (k, c) for k in np.flatnonzero(slopes) for c in {columns[f] for f in encoder.terms[k]}
        ]
        own, column = np.array(pairs, int).reshape(-1, 2).T
        by_column = sparse.csr_array((slopes[own], (column, own)), (len(features), len(slopes)))
        parts = (by_column @ terms.T).T
    else:
        factors, inputs = terms[:, : encoder.factors], encoder.standardize(x)
        parts = np.zeros(x.shape)
        for column in np.unique(encoder.columns):
            own = encoder.columns == column
            without = factors - inputs[:, own] @ encoder.components[:, own].T
            parts[:, column] = (terms - encoder.expand(without)) @ slopes
    effects = parts.std(axis=0)
    used = np.argsort(-effects, kind="stable")[: np.count_nonzero(effects)].tolist()

    centred = np.nan_to_num(x - design.training.summary.mean)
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


def contrasts(fitted: Refit) -> dict[str, dict[str, float]]:
    """Each level against the average row, with the other columns at their means."""
    encoder, slopes = fitted.candidate.stage.full.terms, fitted.model.slopes[0]
    per_input = slopes[: encoder.factors]
    if encoder.components is not None:
        per_input = per_input @ encoder.components
    found = {}
    for column, alone in encoder.levels.items():
        own = encoder.columns == column
        if per_input[own].any():
            levels = [*alone, -1] if column in encoder.pooled else list(alone)
            x = np.full((len(levels), len(encoder.recipe.features)), -1.0)
            x[:, column] = levels
            inputs = np.vstack([encoder.standardize(x) * own, np.zeros(len(own))])
            *effects, average = (encoder.from_inputs(inputs) @ slopes).tolist()
            names = [encoder.level_name(column, level) for level in levels]
            found[encoder.recipe.features[column].name] = {
                name: effect - average for name, effect in zip(names, effects, strict=True)
            }
    return found


def clipping(fitted: Refit) -> dict[str, Interval]:
    encoder = fitted.candidate.stage.full.terms
    if encoder.bounds is None:
        return {}
    used = {
        k
        for at in np.flatnonzero(fitted.coefficients)
        if len(term := encoder.terms[at]) > 1
        for k in term
    }
    ranges = encoder.component_ranges
    if ranges is None:
        ranges, used = encoder.ranges, {k for k in used if not encoder.is_indicator[k]}
    return {
        encoder.factor_names[k]: (float(ranges[k, 0]), float(ranges[k, 1])) for k in sorted(used)
    }


def curve_rows(design: Design) -> Floats | None:
    """Points along the only feature, if there is just one and it is no category."""
    features, summary = design.dataset.features, design.training.summary
    if len(features) > 1 or features[0].kind == "category":
        return None
    return np.linspace(summary.low, summary.high, _CURVE_POINTS)


def curves(design: Design, selection: Selection, refits: dict[str, Refit], x: Floats) -> Curves:
    def along(fitted: Refit) -> list[float]:
        return design.in_own_units(fitted.model, x)[:, 0].tolist()

    return Curves(
        column=design.dataset.features[0].name,
        x=x[:, 0].tolist(),
        by_degree={each.stage.degree: along(refit(each)) for each in selection.ols_by_degree},
        by_family={key: along(each) for key, each in refits.items()},
    )
