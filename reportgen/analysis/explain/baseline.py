"""The scaling check, and the geometry of the unpenalized baseline."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.validate.folds import ALL_ROWS, Fold, FoldFactory
from reportgen.analysis.validate.training import TermSet, Training, size_of
from reportgen.arrays import Floats
from reportgen.records.results import Baseline, ScaledInput, Scaling, Spread

_RANGES_MATTER = 3


def on_inputs(training: Training, degree: int) -> Fold[Encoder]:
    """All training rows, before any components or powers."""
    if degree == 1 and training.encoder.components is None:
        return training.full(TermSet(1))
    alone = replace(training.encoder, components=None, component_ranges=None).with_degree(1)
    partition = training.splits.partitions[0]
    folds: FoldFactory[Encoder] = training.task.fold_factory(
        training.rows, partition, size_of(alone), None
    )
    return folds(ALL_ROWS, alone)


def converted_scaling(fold: Fold[Encoder]) -> Scaling:
    """From one fit. Of several outputs, each input's largest coefficient."""
    each = fold.linear_model(fold.unpenalized(reported=True)).slopes
    scaled = each[np.abs(each).argmax(axis=0), np.arange(each.shape[1])]
    return scaling_record(fold, scaled / fold.terms.inputs.scale, scaled, None)


def scaling_record(
    fold: Fold[Encoder],
    unscaled: Floats,
    scaled: Floats,
    change: float | None,
    shuffled: bool = False,
) -> Scaling:
    """From the unpenalized coefficients of the inputs, in their own units and as encoded."""
    encoder, problem = fold.terms, fold.problem
    # The encoder has standardized every input but a season's waves.
    shift, spread = np.round([problem.means, problem.sd], 12) + 0.0
    mean, sd = encoder.inputs.center + shift * encoder.inputs.scale, spread * encoder.inputs.scale
    sd, scaled = np.where(spread > 0, sd, encoder.inputs.scale), scaled * spread
    before = np.column_stack([encoder.ranges, mean, sd])
    ends = (encoder.ranges - mean[:, None]) / sd[:, None]
    after = np.column_stack([ends, np.zeros(len(sd)), spread > 0])
    names = encoder.input_names
    ratio = float(sd.max() / sd.min())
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
        widest=names[int(sd.argmax())],
        narrowest=names[int(sd.argmin())],
        sd_ratio=ratio,
        matters=ratio > _RANGES_MATTER,
        prediction_change=change,
        compared_on="shuffled" if shuffled else "training",
        predictions_unchanged=(change or 0) < 1e-6,
    )


def _spread(minimum: float, maximum: float, mean: float, sd: float) -> Spread:
    return Spread(minimum=minimum, maximum=maximum, mean=mean, sd=sd)


def geometry(training: Training, degree: int) -> Baseline:
    fold = training.full(TermSet(degree))
    values = fold.singular_values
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
    repeats = (
        np.append(False, columns[1:] == columns[:-1])
        & ~encoder.inputs.is_gap
        & (encoder.inputs.wave == 0)
    )
    last = repeats & np.append(columns[1:] != columns[:-1], True)
    return replace(encoder, inputs=encoder.inputs.take(~last))
