"""Whether a later study's rows and errors differ from an earlier one's by more than noise."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import NDArray
from scipy import stats

from reportgen.analysis.prediction import forecast
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.tasks.regression.intervals import ErrorSums
from reportgen.analysis.tasks.regression.scores import score
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Block, Dataset
from reportgen.data.notation.spelling import LABEL_FORMS
from reportgen.engine.samples import Rows
from reportgen.records.batch import HeldOut
from reportgen.records.model import SavedModel
from reportgen.records.results import Results
from reportgen.records.scores import Interval

Hashes = NDArray[np.uint64]

LEVEL = 0.01  # a batch makes many comparisons, so 5% would raise an alarm at most runs
_SMALLEST_CHANGE = 1.05  # of an RMSE; with millions of rows every change is beyond noise
_SMALLEST_SHIFT = 0.25  # of a mean, in standard deviations
_SMALLEST_STRETCH = 1.5  # of a standard deviation
_FEWEST_FOR_SHIFTS = 10  # rows
_MOST_CELLS = 5_000_000  # of the new rows that are scored


@dataclass(frozen=True)
class Error:
    """An RMSE, as certain as one from `freedom` rows with normal errors."""

    rmse: float
    freedom: float


@dataclass(frozen=True)
class Distribution:
    mean: float
    sd: float
    minimum: float
    maximum: float
    rows: int

    @property
    def kurtosis(self) -> float:
        """A rough one: that of a mildly skewed column, plus what the farthest value adds."""
        reach = max(self.maximum - self.mean, self.mean - self.minimum) / self.sd
        return 5 + reach**4 / self.rows


@dataclass(frozen=True)
class NewRowScores:
    count: int
    error: Error  # of the earlier model
    columns: dict[str, Distribution]


def _error(rmse: float, interval: Interval | None, rows: int) -> Error:
    """The interval's width allows for heavy tails and groups: log MSE has variance 2 / freedom."""
    if not interval or not 0 < interval[0] < interval[1]:
        return Error(rmse, rows)
    log_se = math.log(interval[1] / interval[0]) / 1.96
    return Error(rmse, min(rows, max(1, 2 / log_se**2)))


def held_out_error(results: Results) -> Error:
    chosen, split, error = results.chosen, results.split, HeldOut.of(results)
    if error.source != "cv":
        return _error(error.rmse, error.interval, split.test_rows or split.train_rows)
    freedom = 2 * (chosen.cv_loss / chosen.cv_se) ** 2 if chosen.cv_se else math.inf
    return Error(error.rmse, min(sum(split.fold_rows), max(1, freedom)))


def error_moved(before: Error, after: Error, target_sd: float) -> Literal["up", "down"] | None:
    """A two-sided F test. Errors as small as rounding count as equal."""
    floor = 1e-6 * target_sd
    ratio = max(after.rmse, floor) / max(before.rmse, floor)
    low, high = np.sqrt(stats.f.ppf([LEVEL / 2, 1 - LEVEL / 2], after.freedom, before.freedom))
    if ratio > max(high, _SMALLEST_CHANGE):
        return "up"
    return "down" if ratio < min(low, 1 / _SMALLEST_CHANGE) else None


def as_model_reads(model: SavedModel, dataset: Dataset) -> Dataset | None:
    """The dataset in the model's columns and category codes; None if it lacks one of them."""
    places = {(rule.name, rule.kind): at for at, rule in enumerate(dataset.features)}
    columns, codes = [], {}
    for own, rule in enumerate(model.features):
        if (at := places.get((rule.name, rule.kind))) is None:
            return None
        columns.append(at)
        if rule.kind == "category":
            form = LABEL_FORMS[rule.match]
            known = {form(level): code for code, level in enumerate(rule.levels)}
            levels = dataset.features[at].levels
            codes[own] = np.array([*(known.get(form(level), -1) for level in levels), -1])

    def recoded(block: Block) -> Floats:
        x = block.load()[:, columns]
        for column, code in codes.items():
            x[:, column] = code[x[:, column].astype(np.intp)]
        return x

    blocks = tuple(replace(each, load=partial(recoded, each)) for each in dataset.blocks)
    return replace(dataset, features=model.features, blocks=blocks)


def row_hashes(dataset: Dataset) -> Hashes:
    """Unlike `Dataset.fingerprints`, these depend only on the columns that a model reads."""
    hashes = np.empty(len(dataset.y), np.uint64)
    for block in dataset.blocks:
        span = slice(block.start, block.stop)
        cells = np.column_stack([block.load(), dataset.y[span]]) + 0.0  # -0 becomes 0
        cells[np.isnan(cells)] = np.inf  # NaNs have many forms
        hashes[span] = pd.util.hash_pandas_object(pd.DataFrame(cells, copy=False), index=False)
    return hashes


def unseen_rows(seen: Hashes, hashes: Hashes) -> Integers:
    """The numbers of the rows that are new, counting each further copy of a known row as new."""
    counts = pd.Series(seen).value_counts()
    rows = pd.Series(hashes)
    copies_before = rows.groupby(rows).cumcount().to_numpy()
    unseen = np.flatnonzero(copies_before >= counts.reindex(hashes, fill_value=0).to_numpy())
    appended = len(hashes) - len(unseen) == len(seen)
    # Where rows often coincide, a fresh export matches old rows by chance, and only its rare rows
    # would be left. Those have larger errors, which would look like drift.
    if len(unseen) and not appended and counts[counts > 1].sum() > 0.1 * len(seen):
        return np.arange(len(hashes))
    return unseen


def score_new_rows(model: SavedModel, dataset: Dataset, seen: Hashes) -> NewRowScores | None:
    """`dataset` is as the model reads it. None if it has no row beyond those `seen`."""
    unseen = unseen_rows(seen, row_hashes(dataset))
    if not len(unseen):
        return None
    index = unseen[:: math.ceil(len(unseen) * len(model.features) / _MOST_CELLS)]
    rows = RowBlocks(dataset.blocks, dataset.y, dataset.weights).take(index)
    predicted = forecast(model, rows.x).prediction
    units = pd.factorize(index if dataset.groups is None else dataset.groups[index])[0]
    weights = np.ones(len(index)) if rows.weights is None else rows.weights
    with np.errstate(all="ignore"):  # rows far outside the model's range can overflow
        rmse = min(float(np.finfo(float).max), score(rows.y, predicted, rows.weights).rmse)
        squares = (rows.y - predicted)[:, None] ** 2
        interval = ErrorSums(squares.T, weights, units, seed=0).rmse_interval(0)
        error = _error(rmse, interval, int(units.max()) + 1)
        return NewRowScores(len(unseen), error, _distributions(model, rows, weights))


def _distributions(model: SavedModel, rows: Rows, weights: Floats) -> dict[str, Distribution]:
    columns = {model.target.name: rows.y}
    for each in model.preparation.inputs:
        values = rows.x[:, each.column]
        if each.gap:
            columns[each.name] = np.isnan(values).astype(float)
        elif each.level is None:
            columns[each.name] = np.where(np.isnan(values), each.center, values)
        elif each.level >= 0:
            columns[each.name] = (values == each.level).astype(float)
    moments = {}
    for name, values in columns.items():
        mean = float(np.average(values, weights=weights))
        sd = math.sqrt(np.average((values - mean) ** 2, weights=weights))
        moments[name] = Distribution(
            mean, sd, float(values.min()), float(values.max()), len(values)
        )
    return moments


def training_distributions(results: Results) -> dict[str, Distribution]:
    """Of the target, numbers and indicators. Dates are left out: they move on by nature."""
    profile, rows = results.profile, results.split.train_rows
    dates = {column.name for column in results.data.columns if column.kind == "date"}
    target = Distribution(profile.mean, profile.sd, profile.minimum, profile.maximum, profile.rows)
    return {results.data.target: target} | {
        each.name: Distribution(**structs.asdict(each.before), rows=rows)
        for each in results.scaling.inputs
        if each.name not in dates
    }


def shifted_columns(before: dict[str, Distribution], after: dict[str, Distribution]) -> list[str]:
    """Those whose mean or spread moved far, and beyond chance over all columns; farthest first."""
    shared = [name for name in before if name in after]
    sizes = {name: _shift_size(before[name], after[name], len(shared)) for name in shared}
    return sorted((name for name in shared if sizes[name]), key=lambda name: -sizes[name])


def _shift_size(old: Distribution, new: Distribution, columns: int) -> float:
    if new.rows < _FEWEST_FOR_SHIFTS or not 0 < max(old.sd, new.sd) < math.inf:
        return 0
    noise = stats.norm.isf(LEVEL / 2 / columns) * math.sqrt(1 / old.rows + 1 / new.rows)
    shift = abs(new.mean - old.mean) / max(old.sd, new.sd)
    if shift > max(noise, _SMALLEST_SHIFT):
        return shift
    is_indicator = (old.minimum, old.maximum) == (0, 1)  # whose mean says it all
    if is_indicator or not (old.sd and new.sd):
        return 0
    stretch = abs(math.log(new.sd / old.sd))
    noise *= math.sqrt(max(old.kurtosis, new.kurtosis) - 1) / 2
    return stretch if stretch > max(noise, math.log(_SMALLEST_STRETCH)) else 0
