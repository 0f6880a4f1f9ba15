"""The scaling check, and the geometry of the OLS baseline."""

from dataclasses import replace
from typing import cast

import numpy as np

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.tasks.regression.folds import MomentFold, MomentFolds
from reportgen.analysis.validate.folds import ALL_ROWS
from reportgen.analysis.validate.training import TermSet, Training
from reportgen.arrays import Floats
from reportgen.engine.least_squares import smallest_solution
from reportgen.records.results import Baseline, ScaledInput, Scaling, Spread

_RANGES_MATTER = 3
_COMPARED_ROWS = 2000


def scaling_check(training: Training, degree: int, x: Floats, seed: int) -> Scaling:
    """OLS on the inputs, before any components or powers, in their own units and standardized."""
    fold = cast(MomentFold[Encoder], training.full(TermSet(degree)))
    if degree > 1 or fold.terms.components is not None:
        alone = replace(training.encoder, components=None, component_ranges=None).with_degree(1)
        folds = MomentFolds(training.rows, training.splits.partitions[0], len(alone.terms), None)
        fold = folds(ALL_ROWS, alone)
    encoder = fold.terms
    scaled = fold.unpenalized("all").coefficients[0]
    rows = fold.exact.compressed if fold.needs_qr else fold.ols.compressed()
    unscaled = smallest_solution(replace(rows, x=rows.x * encoder.inputs.scale))

    x, wide = x[:_COMPARED_ROWS], len(scaled) >= fold.problem.count
    if wide:  # both fits pass through every training row, so compare them on others
        x = np.random.default_rng(seed).permuted(x, axis=0)
    centred = np.nan_to_num(encoder.encode(x) - encoder.inputs.center)
    gaps = centred @ unscaled - encoder.standardize(x) @ scaled
    change = float(np.abs(gaps).max()) / fold.problem.y_sd

    before = np.column_stack([encoder.ranges, encoder.inputs.center, encoder.inputs.scale])
    ends = (encoder.ranges - encoder.inputs.center[:, None]) / encoder.inputs.scale[:, None]
    after = np.column_stack([ends, np.round([fold.problem.center, fold.problem.sd], 12).T + 0.0])
    names = encoder.input_names
    ratio = float(encoder.inputs.scale.max() / encoder.inputs.scale.min())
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
        widest=names[int(encoder.inputs.scale.argmax())],
        narrowest=names[int(encoder.inputs.scale.argmin())],
        sd_ratio=ratio,
        matters=ratio > _RANGES_MATTER,
        prediction_change=change,
        compared_on="shuffled" if wide else "training",
        predictions_unchanged=change < 1e-6,
    )


def _spread(minimum: float, maximum: float, mean: float, sd: float) -> Spread:
    return Spread(minimum=minimum, maximum=maximum, mean=mean, sd=sd)


def geometry(training: Training, degree: int) -> Baseline:
    fold = cast(MomentFold[Encoder], training.full(TermSet(degree)))
    values = (fold.exact if fold.needs_qr else fold.ols).singular_values
    terms, rows = len(fold.terms.terms), fold.problem.count
    independent = _without_last_levels(fold.terms).count_terms(degree)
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
    columns = encoder.inputs.column
    repeats = np.append(False, columns[1:] == columns[:-1]) & ~encoder.inputs.is_gap
    last = repeats & np.append(columns[1:] != columns[:-1], True)
    return replace(encoder, inputs=encoder.inputs.take(~last))
