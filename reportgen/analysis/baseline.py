"""The scaling check, and the geometry of the OLS baseline."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.design import Design
from reportgen.analysis.folds import ALL_ROWS, Fold, Folds
from reportgen.analysis.preparation import Encoder
from reportgen.analysis.refit import needs_qr
from reportgen.analysis.results import Baseline, ScaledInput, Scaling, Spread
from reportgen.analysis.selection import Stage
from reportgen.engine.least_squares import smallest_solution

_RANGES_MATTER = 3
_COMPARED_ROWS = 2000


def scaling_check(design: Design, lowest: Stage) -> Scaling:
    """OLS on the inputs, before any components or powers, in their own units and standardized."""
    fold = lowest.full
    if lowest.degree > 1 or fold.terms.components is not None:
        fold = _inputs_alone(design)
    encoder = fold.terms
    exact = needs_qr(fold.unpenalized.singular_values)
    scaled = fold.ols(exact).coefficients[0]
    rows = fold.exact.compressed if exact else fold.unpenalized.compressed()
    unscaled = smallest_solution(replace(rows, x=rows.x * encoder.scale))

    x, wide = design.sample.x[:_COMPARED_ROWS], len(scaled) >= fold.problem.count
    if wide:  # both fits pass through every training row, so compare them on others
        x = np.random.default_rng(design.settings.seed).permuted(x, axis=0)
    centred = np.nan_to_num(encoder.encode(x) - encoder.center)
    gaps = centred @ unscaled - encoder.standardize(x) @ scaled
    change = float(np.abs(gaps).max()) / fold.problem.y_sd

    before = np.column_stack([encoder.ranges, encoder.center, encoder.scale])
    ends = (encoder.ranges - encoder.center[:, None]) / encoder.scale[:, None]
    after = np.column_stack([ends, np.round([fold.problem.center, fold.problem.sd], 12).T + 0.0])
    names = encoder.input_names
    ratio = float(encoder.scale.max() / encoder.scale.min())
    return Scaling(
        inputs=[
            ScaledInput(
                name=name,
                before=_spread(*raw),
                after=_spread(*standardized),
                unscaled_coefficient=own,
                scaled_coefficient=per_sd,
            )
            for name, raw, standardized, own, per_sd in zip(
                names, *(each.tolist() for each in (before, after, unscaled, scaled)), strict=True
            )
        ],
        widest=names[int(encoder.scale.argmax())],
        narrowest=names[int(encoder.scale.argmin())],
        sd_ratio=ratio,
        matters=ratio > _RANGES_MATTER,
        prediction_change=change,
        compared_on="shuffled" if wide else "training",
        predictions_unchanged=change < 1e-6,
    )


def _spread(minimum: float, maximum: float, mean: float, sd: float) -> Spread:
    return Spread(minimum=minimum, maximum=maximum, mean=mean, sd=sd)


def _inputs_alone(design: Design) -> Fold[Encoder]:
    training = design.training
    encoder = replace(training.encoder, components=None, component_ranges=None).with_degree(1)
    folds = Folds(
        training.source, training.partitions[0], lambda _: encoder, len(encoder.terms), None
    )
    return folds.make(ALL_ROWS)


def baseline(lowest: Stage) -> Baseline:
    fold = lowest.full
    values = fold.unpenalized.singular_values
    if needs_qr(values):
        values = fold.exact.singular_values
    terms, rows = len(fold.terms.terms), fold.problem.count
    independent = _without_last_levels(fold.terms).count_terms(lowest.degree)
    redundancy = max(0, terms - independent)
    return Baseline(
        terms=terms,
        rank=len(values),
        built_in_redundancy=redundancy,
        condition_number=float(values[0] / values[-1]) if len(values) else 1.0,
        more_terms_than_rows=terms >= rows,
        collinear=len(values) < min(terms - redundancy, rows - 1),
    )


def _without_last_levels(encoder: Encoder) -> Encoder:
    """With one indicator fewer for each category of three or more levels."""
    columns = encoder.columns
    repeats = np.append(False, columns[1:] == columns[:-1])
    last = repeats & np.append(columns[1:] != columns[:-1], True)
    return replace(encoder, inputs=encoder.inputs[~last])
