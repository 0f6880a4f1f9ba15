"""Held-out predictions along time, and beside the target's own earlier values."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analysis.evaluate.evaluation import Evaluation
from reportgen.analysis.evaluate.held_out import ActualVsPredicted
from reportgen.analysis.evaluate.loss_intervals import LossSums
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.records.time import Naive, OverTime, Period, Timeline

_POINTS = 500
_PERIODS, _PERIOD_ROWS = 8, 5
_BLOCKS = 6  # of a period, whose errors count as independent
_MOST_KEYS = 20
# For times up to so many days apart: the cycle, and its days.
_CYCLES: list[tuple[float, Any, float]] = [
    (0.6, "day", 1),
    (4, "week", 7),
    (8, "year", 364),
    (200, "year", 365.25),
]


@dataclass(frozen=True)
class _Held:
    times: Floats
    weights: Floats
    losses: Floats
    pairs: ActualVsPredicted | None
    has_units: bool

    def rmse(self, errors: Floats, own: Flags) -> float:
        return float(np.sqrt(np.average(errors[own] ** 2, weights=self.weights[own])))

    def period(self, own: Flags) -> Period:
        rows = Clustered(self.weights[own], _stretches(self.times[own], _BLOCKS))
        errors = self.pairs.actual - self.pairs.predicted if self.pairs else None
        rmse = None if errors is None else self.rmse(errors, own)
        return Period(
            start=float(self.times[own].min()),
            end=float(self.times[own].max()),
            rows=int(own.sum()),
            loss=float(rows.shares @ self.losses[own]),
            rmse=rmse if self.has_units else None,
            bias=None if errors is None else rows.mean(errors[own]),
            brier=None if rmse is None or self.has_units else rmse**2,
        )


def over_time(
    dataset: Dataset, training: Training, evaluation: Evaluation, seed: int
) -> OverTime | None:
    if dataset.times is None or not dataset.time:
        return None
    own = evaluation.test.chosen if evaluation.test else evaluation.validated
    pairs = training.task.actual_vs_predicted(own, evaluation.error_model)
    moments = _with_hours(dataset, training, dataset.times)
    times, weights = moments[own.rows], training.rows.weights_of(own.rows)
    held = _Held(times, weights, training.task.losses(own), pairs, dataset.task != "classes")
    periods = _stretches(times, int(np.clip(len(times) // _PERIOD_ROWS, 1, _PERIODS)))
    quarters = _stretches(times, int(np.clip(len(np.unique(times)) // _BLOCKS, 1, 4)))
    naive: list[Naive] = []
    matched_by: list[str] = []
    typical, error_share, averaged = None, None, False
    if pairs and held.has_units:
        matched_by, series = _series(dataset, training, moments)
        averaged = pd.MultiIndex.from_arrays([series[own.rows], times]).duplicated().mean() > 0.05
        earlier = _earlier_values(moments, series, dataset.y, dataset.time.kind == "date")
        naive = [
            found
            for lag, values in earlier.items()
            if (found := _naive(lag, values[own.rows], held, pairs, training, own.rows, seed))
        ]
        if pairs.actual.min() >= 0 < pairs.actual.max():
            typical = float(np.average(pairs.actual, weights=weights))
            error_share = held.rmse(pairs.actual - pairs.predicted, weights > 0) / typical
    return OverTime(
        column=dataset.time.name,
        is_date=dataset.time.kind == "date",
        source="test" if evaluation.test else "out_of_fold",
        timeline=_timeline(held, pairs) if pairs else None,
        periods=[held.period(periods == k) for k in range(periods.max() + 1)],
        latest=held.period(quarters == quarters.max()),
        naive=naive,
        matched_by=matched_by,
        averaged=bool(averaged),
        typical=typical,
        error_share=error_share,
    )


def _with_hours(dataset: Dataset, training: Training, times: Floats) -> Floats:
    """Loggers write the day in one column and its hour in another."""
    hours = [p for p in training.options.calendar if p.cycle == "hour" and p.first is not None]
    if len(hours) != 1 or (times % 1).any() or not dataset.time or dataset.time.kind != "date":
        return times
    as_read = replace(training.rows, blocks=dataset.blocks)
    values = as_read.gather(np.ones(len(times), bool), itemgetter(np.s_[:, [hours[0].column]]))
    return times + np.nan_to_num(values[:, 0] - (hours[0].first or 0)) / 24


def _stretches(times: Floats, most: int) -> Integers:
    """Codes from 0 for runs of about equally many distinct times."""
    distinct, place = np.unique(times, return_inverse=True)
    return place * min(most, len(distinct)) // len(distinct)


def _timeline(held: _Held, pairs: ActualVsPredicted) -> Timeline:
    # Single classes are only 0 or 1, so their shares need several rows.
    points = _stretches(
        held.times, _POINTS if held.has_units else int(np.clip(len(held.times) // 20, 2, 40))
    )
    totals = np.bincount(points, held.weights)

    def means(values: Floats) -> list[float]:
        return (np.bincount(points, held.weights * values) / totals).tolist()

    lower, upper = map(means, pairs.ends) if pairs.ends else (None, None)
    return Timeline(
        times=means(held.times),
        actual=means(pairs.actual),
        predicted=means(pairs.predicted),
        lower=lower,
        upper=upper,
        rows_per_point=len(points) / len(totals),
    )


def _series(dataset: Dataset, training: Training, moments: Floats) -> tuple[list[str], Integers]:
    """The columns that tell apart the rows of one time, and each row's series by them."""
    times, trains = np.unique(moments, return_inverse=True)[1], training.splits.trains
    series, names = np.zeros(len(times), np.int64), []

    def distinct(codes: Integers) -> int:
        return len(pd.unique(codes[trains] * len(times) + times[trains]))

    if (found := distinct(series)) >= 0.95 * trains.sum():
        return [], series
    keys = dict(dataset.entities)
    if columns := list(training.options.level_counts)[:_MOST_KEYS]:
        codes = training.rows.gather(np.ones(len(times), bool), itemgetter(np.s_[:, columns]))
        keys |= {
            training.options.features[k].name: own.astype(np.int64) + 1
            for k, own in zip(columns, codes.T, strict=True)
        }
    while keys and found < 0.95 * trains.sum():
        joined = {
            name: pd.factorize(series * (int(own.max()) + 1) + own)[0] for name, own in keys.items()
        }
        best = max(joined, key=lambda name: (distinct(joined[name]), -joined[name].max()))
        series, found = joined[best], distinct(joined[best])
        names.append(best)
        del keys[best]
    # A true series has a row at most times.
    whole = found >= max(0.95 * trains.sum(), 0.5 * (series.max() + 1) * (times[trains].max() + 1))
    return (names, series) if whole else ([], np.zeros(len(times), np.int64))


def _earlier_values(times: Floats, series: Integers, y: Floats, is_date: bool) -> dict[Any, Floats]:
    """For each row, its series' mean at the time before, and one cycle ago; or NaN."""
    moments, moment = np.unique(times, return_inverse=True)
    cells, cell = np.unique(series * len(moments) + moment, return_inverse=True)
    means = np.bincount(cell, y) / np.bincount(cell)
    follows = (cell > 0) & (cells[cell - 1] // len(moments) == series)
    found: dict[Any, Floats] = {"last": np.where(follows, means[cell - 1], np.nan)}
    step = float(np.median(np.diff(moments)))
    for _, lag, days in [each for each in _CYCLES if is_date and step <= each[0]][:1]:
        then = np.searchsorted(moments, moments - days - 0.4 * step).clip(max=len(moments) - 1)
        near = np.abs(moments[then] - moments + days) <= 0.4 * step
        wanted = series * len(moments) + then[moment]
        at = np.searchsorted(cells, wanted).clip(max=len(cells) - 1)
        found[lag] = np.where(near[moment] & (cells[at] == wanted), means[at], np.nan)
    return found


def _naive(
    lag: Any,
    values: Floats,
    held: _Held,
    pairs: ActualVsPredicted,
    training: Training,
    rows: Integers,
    seed: int,
) -> Naive | None:
    if (known := ~np.isnan(values)).mean() < 0.5:
        return None
    errors = pairs.actual - pairs.predicted, pairs.actual - values
    units = training.splits.units.for_resampling(rows[known])
    sums = LossSums((each[known] ** 2 for each in errors), held.weights[known], units, seed, True)
    return Naive(
        lag=lag,
        rows=int(known.sum()),
        rmse=held.rmse(errors[1], known),
        chosen_rmse=held.rmse(errors[0], known),
        interval=sums.difference_interval(0, 1),
    )
