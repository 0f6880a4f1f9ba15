"""Sums up some of a dataset's rows: their columns, and how a model fares on them."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import structs

from reportgen.analysis.prediction import Forecast, forecast
from reportgen.analysis.prepare.row_blocks import RowBlocks, thin
from reportgen.arrays import Floats, Integers
from reportgen.batch.averages import averages
from reportgen.data.dataset import Dataset
from reportgen.records.data import MISSING_LEVEL, ColumnRule
from reportgen.records.model import SavedModel
from reportgen.records.results import Profile, Results, Spread
from reportgen.records.snapshot import (
    Average,
    ColumnSnapshot,
    FitSnapshot,
    ResidualSnapshot,
    Slope,
    Snapshot,
)

_MOST_CELLS = 2_000_000  # more rows are thinned evenly
_LEADING_LEVELS = 5  # of a category, whose runs of neighbours stand for those of all its levels
_LARGEST_LOSS = 1e100  # rows far outside a model's range can overflow


class _Sample:
    def __init__(self, dataset: Dataset, index: Integers, width: int) -> None:
        self.index = index[thin(len(index), max(1000, _MOST_CELLS // width))]
        self.rows = RowBlocks(dataset.blocks, dataset.y, dataset.weights).take(self.index)
        dates = [
            self.rows.x[:, k] for k, rule in enumerate(dataset.features) if rule.kind == "date"
        ]
        # With no time to go by, an export is mostly written in time order.
        keys = [
            next(iter(dates), self.index) if dataset.times is None else dataset.times[self.index]
        ]
        keys += [] if dataset.groups is None else [dataset.groups[self.index]]
        self.orders: list[Integers] = [np.argsort(key, kind="stable") for key in keys]


def take_snapshot(model: SavedModel, dataset: Dataset) -> Snapshot:
    """Of a study's own rows and model."""
    index = np.arange(len(dataset.y))
    return Snapshot(
        columns=column_snapshots(dataset, index), fit=fit_snapshot(model, dataset, index)
    )


@np.errstate(all="ignore")
def column_snapshots(dataset: Dataset, index: Integers) -> dict[str, ColumnSnapshot]:
    sample = _Sample(dataset, index, len(dataset.features) + 1)
    rules, cells = [dataset.target, *dataset.features], np.c_[sample.rows.y, sample.rows.x]
    labelled = [k for k, rule in enumerate(rules) if rule.levels]
    codes = {k: cells[:, k].astype(np.intp) for k in labelled}
    for k in labelled:
        cells[np.isin(codes[k], _gap_codes(rules[k])), k] = np.nan
    gaps = np.isnan(cells)
    values = averages(cells, sample.orders)
    means, variances = np.array([(v.value, v.variance) if v else (0, 0) for v in values]).T
    squares = averages((cells - means) ** 2 / variances, sample.orders)
    found = {}
    for k, gap in enumerate(averages(gaps.astype(float), sample.orders)):
        assert gap
        own = ColumnSnapshot(
            rows=len(cells), gaps=int(gaps[:, k].sum()), gap_inflation=gap.inflation
        )
        if k in codes:
            own = _with_levels(own, rules[k], codes[k], sample.orders)
        elif rules[k].kind == "numeric":
            own = structs.replace(own, values=values[k], squares=squares[k])
        found[rules[k].name] = own
    return found


def _gap_codes(rule: ColumnRule) -> list[int]:
    return [code for code, level in enumerate(rule.levels) if level == MISSING_LEVEL]


def _with_levels(
    column: ColumnSnapshot, rule: ColumnRule, codes: Integers, orders: list[Integers]
) -> ColumnSnapshot:
    counts = np.bincount(codes[codes >= 0], minlength=len(rule.levels))
    leading = codes[:, None] == np.argsort(-counts, kind="stable")[:_LEADING_LEVELS]
    levels = dict(zip(rule.levels, counts.tolist(), strict=True))
    levels.pop(MISSING_LEVEL, None)
    inflation = max(each.inflation for each in averages(leading.astype(float), orders) if each)
    return structs.replace(column, levels=levels, level_inflation=inflation)


@np.errstate(all="ignore")
def fit_snapshot(model: SavedModel, dataset: Dataset, index: Integers) -> FitSnapshot:
    """`dataset` is as the model reads it, and these rows have none but its classes."""
    sample = _Sample(dataset, index, len(model.features) + len(model.preparation.inputs))
    rows, orders = sample.rows, sample.orders
    exposure = None if dataset.exposure is None else dataset.exposure[sample.index]
    predicted = forecast(model, rows.x, exposure)
    losses = np.fmin(predicted.losses(rows.y), _LARGEST_LOSS).clip(0)
    [loss] = averages(losses[:, None], orders, rows.weights)
    assert loss
    [relative] = averages(losses[:, None] / (loss.value or 1), orders, rows.weights)
    assert relative
    inputs = dict(_inputs(model, rows.x))
    return FitSnapshot(
        loss=loss,
        relative_loss=relative,
        trend_leverage=_trend_leverage(model, rows.x),
        residuals=[
            ResidualSnapshot(label=label, mean=mean, slopes=_slopes(own, inputs, sample))
            for label, own in _residuals(model, predicted, rows.y)
            if (mean := averages(own[:, None], orders, rows.weights)[0])
        ],
    )


def _residuals(
    model: SavedModel, predicted: Forecast, y: Floats
) -> Iterator[tuple[str | None, Floats]]:
    if predicted.probabilities is None:
        yield None, y - predicted.prediction
        return
    classes = list(enumerate(model.target.levels))
    for code, label in classes[len(classes) == 2 :]:  # the event mirrors the other of two
        yield label, (y == code) - predicted.probabilities[:, code]


def _trend_leverage(model: SavedModel, x: Floats) -> float:
    dates = {rule.name for rule in model.features if rule.kind == "date"}
    trends = (each for each in model.preparation.inputs if each.name in dates)
    distances = (np.nan_to_num((x[:, each.column] - each.center) / each.scale) for each in trends)
    return max((float(np.mean(each**2)) for each in distances), default=0)


def _inputs(model: SavedModel, x: Floats) -> Iterator[tuple[str, Floats]]:
    for k, rule in enumerate(model.features):
        if rule.kind == "numeric":
            yield rule.name, x[:, k]
        elif rule.kind == "category":
            levels = model.preparation.levels.get(k, ())
            for level in levels[len(levels) == len(rule.levels) == 2 :]:  # one mirrors the other
                yield f"{rule.name}={rule.levels[level]}", (x[:, k] == level).astype(float)


def _slopes(residuals: Floats, inputs: dict[str, Floats], sample: _Sample) -> dict[str, Slope]:
    if not inputs:
        return {}
    x, weights = np.column_stack(list(inputs.values())), sample.rows.weights
    present = np.isfinite(x)
    shares = present * (1.0 if weights is None else weights[:, None])
    shares /= shares.sum(axis=0)
    varies = np.fmin.reduce(x) < np.fmax.reduce(x)
    x = x - np.nansum(shares * x, axis=0)
    variances = np.nansum(shares * x**2, axis=0)
    products = (residuals[:, None] - residuals @ shares) * x / variances
    slopes = averages(products, sample.orders, weights)
    return {
        name: Slope(slope=slope, input_sd=math.sqrt(variances[k]))
        for k, (name, slope) in enumerate(zip(inputs, slopes, strict=True))
        if slope and varies[k]
    }


def snapshot_from_results(results: Results) -> Snapshot:
    """What results.json tells without the data. It has a column with gaps only as it was filled."""
    spreads = {each.name: each.before for each in results.scaling.inputs}
    rows, train_rows, columns = results.data.rows_used, results.split.train_rows, {}
    for column in results.data.columns:
        own = ColumnSnapshot(rows=rows, gaps=column.missing)
        if column.role == "target" and results.classes and results.class_rows:
            counts = dict(zip(results.classes, results.class_rows, strict=True))
            own = ColumnSnapshot(rows=sum(results.class_rows), gaps=0, levels=counts)
        elif column.role == "target" and not results.data.exposure:
            own = _with_spread(own, results.profile, results.profile.rows)
        elif column.role != "feature":
            continue
        elif column.kind == "numeric" and not column.missing and column.name in spreads:
            own = _with_spread(own, spreads[column.name], train_rows)
        columns[column.name] = own
    return Snapshot(columns=columns, fit=None)


def _with_spread(column: ColumnSnapshot, spread: Spread | Profile, rows: int) -> ColumnSnapshot:
    reach = max(spread.maximum - spread.mean, spread.mean - spread.minimum) / (spread.sd or 1)
    # A rough kurtosis: that of a mildly skewed column, plus what the farthest value adds.
    squares = Average(value=1, variance=4 + reach**4 / rows, rows=rows)
    values = Average(value=spread.mean, variance=spread.sd**2, rows=rows)
    return structs.replace(column, values=values, squares=squares)
