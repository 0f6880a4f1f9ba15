"""The training rows as they are: the target, each feature against it, and their correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from msgspec import structs

from reportgen.analysis.prepare.encoder import Encoder, EncoderOptions
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.arrays import Floats, Integers
from reportgen.engine.samples import Rows
from reportgen.records.data import ColumnRecord, ColumnRule, DataRecord
from reportgen.records.model import CalendarPart
from reportgen.records.results import DominantRows, Histogram, Panel, Profile, Residuals
from reportgen.records.scores import Source

_LISTED_ROWS = 2000
_PANELS = 9
_PANEL_ROWS = 1000
_PANEL_LEVELS = 8
_CORRELATED_COLUMNS = 15
_MOST_PAIRED = 1500  # of the numeric columns, the strongest; their pairs grow as the square


def data_record(record: DataRecord, encoder: Encoder) -> DataRecord:
    """The reader's record, and what preparation made of each feature."""
    features = encoder.options.features
    counts = np.bincount(encoder.inputs.column, minlength=len(features)).tolist()
    position = {rule.name: k for k, rule in enumerate(features)}

    parts = encoder.options.cycles

    def prepared(column: ColumnRecord, k: int) -> ColumnRecord:
        notes = column.notes
        if k in parts and not column.source:
            notes += (
                f"taken as the {parts[k].cycle}, with a term for each; --numeric keeps it a number",
            )
        if not counts[k]:
            notes += ("makes no term: it does not vary among the training rows, rare levels aside",)
        elif k in encoder.pooled:
            notes += ("levels that are rare in the training rows are pooled as (other)",)
        return structs.replace(column, kind=features[k].kind, terms=counts[k], notes=notes)

    columns = (prepared(c, position[c.name]) if c.name in position else c for c in record.columns)
    further = (
        prepared(
            _calendar_record(
                features[k], part, features[part.column].name, encoder.levels.get(k, ())
            ),
            k,
        )
        for k, part in parts.items()
        if part.first is None
    )
    return structs.replace(record, columns=tuple(columns), calendar=tuple(further))


def _calendar_record(
    rule: ColumnRule, part: CalendarPart, source: str, levels: Sequence[int]
) -> ColumnRecord:
    what = "day of the year, as four smooth waves," if part.cycle == "season" else part.cycle
    return ColumnRecord(
        name=rule.name,
        kind=rule.kind,
        role="feature",
        reason=f"it is the {what} of {source}",
        distinct=len(levels) or 366,
        source=source,
    )


def histogram(values: Floats) -> Histogram:
    low, high = float(values.min()), float(values.max())
    if high - low < 40 and (values == values.round()).all() and abs(high) < 1e15:
        edges = np.arange(low - 0.5, high + 1)
    else:
        margin = 1e-12 * max(abs(low), abs(high))
        edges = np.linspace(
            low - margin, high + margin, int(np.clip(len(values) ** 0.5, 5, 40)) + 1
        )
    return Histogram(edges=edges.tolist(), counts=np.histogram(values, edges)[0].tolist())


def residuals(
    source: Source, actual: Floats, predicted: Floats, dominant: DominantRows | None = None
) -> Residuals:
    listed = thin(len(actual), _LISTED_ROWS)
    return Residuals(
        source=source,
        rows=len(actual),
        actual=actual[listed].tolist(),
        predicted=predicted[listed].tolist(),
        histogram=histogram(actual - predicted),
        dominant=dominant,
    )


def unit_columns(x: Floats, weights: Floats | None = None) -> Floats:
    """Centred columns of length 1, so that their products are correlations. Gaps become 0."""
    gaps = np.isnan(x)
    centred = x - np.nan_to_num(np.fmin.reduce(x, axis=0))
    centred[gaps] = 0
    if weights is None:
        centred -= centred.sum(axis=0) / np.maximum(1, len(x) - gaps.sum(axis=0))
    else:
        centred -= weights @ centred / np.maximum(weights @ ~gaps, 1e-300)
        np.multiply(centred.T, np.sqrt(weights), out=centred.T)
    centred[gaps] = 0
    lengths = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)
    return centred


def correlation_with(x: Floats, y: Floats, weights: Floats | None = None) -> Floats:
    """Each column's correlation with y, over the rows where the column has a value."""
    target, present = unit_columns(y, weights), ~np.isnan(x)
    products = target @ unit_columns(x, weights)
    if present.all():
        return products.clip(-1, 1)
    roots = np.ones(len(y)) if weights is None else np.sqrt(weights)
    spread = target**2 @ present - (target * roots @ present) ** 2 / np.maximum(
        1e-300, roots**2 @ present
    )
    return np.where(spread > 1e-12, products / np.sqrt(np.maximum(spread, 1e-12)), 0).clip(-1, 1)


@dataclass(frozen=True)
class Associations:
    """How the sampled features go with the target and with each other."""

    strengths: Floats  # for every feature
    outputs: Integers  # with several classes, the one that each goes most with
    numeric: Integers  # numeric and date features that vary, the strongest first
    correlations: Floats  # among the first of those

    @classmethod
    def of(cls, sample: Rows, targets: Floats, features: tuple[ColumnRule, ...]) -> Self:
        """`targets` has a column for each output."""
        each = np.array([correlation_with(sample.x, y, sample.weights) for y in targets.T])
        is_category = np.array([rule.kind == "category" for rule in features])
        for column in np.flatnonzero(is_category):
            codes = sample.x[:, column].astype(int)
            each[:, column] = [_correlation_ratio(codes, y, sample.row_weights) for y in targets.T]
        outputs = np.abs(each).argmax(axis=0)
        strengths = each[outputs, np.arange(len(features))]
        varies = np.fmin.reduce(sample.x, axis=0) < np.fmax.reduce(sample.x, axis=0)
        order = np.argsort(-np.abs(strengths), kind="stable")
        numeric = order[(varies & ~is_category)[order]]
        columns = unit_columns(np.take(sample.x, numeric[:_MOST_PAIRED], axis=1))
        return cls(strengths, outputs, numeric, (columns.T @ columns).clip(-1, 1))

    def closest_pair(self) -> tuple[int, int, float] | None:
        if len(self.correlations) < 2:
            return None
        sizes = np.abs(self.correlations)
        np.fill_diagonal(sizes, -1)
        first, second = divmod(int(sizes.argmax()), len(sizes))
        return (
            int(self.numeric[first]),
            int(self.numeric[second]),
            float(self.correlations[first, second]),
        )


def _correlation_ratio(codes: Integers, y: Floats, weights: Floats) -> float:
    """Adjusted for the number of levels, so that many small ones do not look strong."""
    counts = np.bincount(codes + 1, weights)
    sums = np.bincount(codes + 1, unit_columns(y, weights) * np.sqrt(weights))
    explained, levels = (
        float((sums**2 / np.maximum(counts, 1e-300)).sum()),
        np.count_nonzero(counts),
    )
    if levels >= len(y):
        return 0.0
    return float(np.clip(1 - (1 - explained) * (len(y) - 1) / (len(y) - levels), 0, 1) ** 0.5)


def profile(
    sample: Rows,
    options: EncoderOptions,
    associations: Associations,
    several: Sequence[str],
) -> Profile:
    y, strengths, features = sample.y, associations.strengths, options.features
    order = np.argsort(-np.abs(strengths), kind="stable").tolist()
    shown = thin(sample.count, _PANEL_ROWS)
    drawable = (k for k in order if not np.isnan(sample.x[:, k]).all())
    pair = associations.closest_pair()
    few = slice(_CORRELATED_COLUMNS)

    def panel(k: int) -> Panel:
        output = int(associations.outputs[k])
        own, label = ((y == output) * 1.0, several[output]) if several else (y, None)
        return _panel(
            features[k],
            float(strengths[k]),
            label,
            Rows(sample.x[:, k], own, sample.weights),
            shown,
            k in options.cycles,
        )

    return Profile(
        rows=sample.count,
        mean=float(y.mean()),
        sd=float(y.std(ddof=1)),
        minimum=float(y.min()),
        median=float(np.median(y)),
        maximum=float(y.max()),
        skewness=float(np.sum(unit_columns(y) ** 3) * np.sqrt(len(y))),
        histogram=histogram(y),
        y=y[shown].tolist(),
        panels=[panel(k) for _, k in zip(range(_PANELS), drawable, strict=False)],
        strengths={features[k].name: float(strengths[k]) for k in order},
        correlation_columns=[features[k].name for k in associations.numeric[few]],
        correlations=associations.correlations[few, few].tolist(),
        strongest_pair=(features[pair[0]].name, features[pair[1]].name, pair[2]) if pair else None,
    )


def _panel(
    rule: ColumnRule,
    strength: float,
    of_class: str | None,
    rows: Rows,
    shown: Integers,
    cyclic: bool,
) -> Panel:
    x, y, weights = rows.x, rows.y, rows.row_weights
    levels: list[str] = []
    if rule.kind == "category":
        codes, counts = np.unique(x, return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")[:_PANEL_LEVELS]]
        common = common[
            np.argsort(
                [np.average(y, weights=weights * (x == code)) for code in common], kind="stable"
            )
        ]
        common = codes[codes >= 0] if cyclic else common
        levels = [rule.levels[int(code)] for code in common]
        x = np.select([x == code for code in common], range(len(common)), np.nan)
    known = ~np.isnan(x)
    values, bins = np.unique(x[known], return_inverse=True)
    if len(values) > 12 and not levels:
        count = int(np.clip(known.sum() // 10, 2, 12))
        edges = np.quantile(x[known], np.arange(1, count) / count)
        bins = np.unique(np.searchsorted(edges, x[known]), return_inverse=True)[1]
    sizes = np.bincount(bins, weights[known])
    return Panel(
        column=rule.name,
        kind=rule.kind,
        strength=strength,
        of_class=of_class,
        x=[None if value != value else value for value in x[shown].tolist()],
        levels=levels,
        trend_x=(np.bincount(bins, (weights * x)[known]) / sizes).tolist(),
        trend_y=(np.bincount(bins, (weights * y)[known]) / sizes).tolist(),
    )
