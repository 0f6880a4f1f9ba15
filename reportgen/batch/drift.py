"""Whether a model's error, or the pattern of its residuals, changed by more than noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scipy import stats

from reportgen.batch.averages import LEVEL, independent, mean_chance
from reportgen.records.batch import (
    MEASURES,
    Changes,
    ErrorChange,
    HeldOut,
    Judgement,
    Measure,
    Pattern,
)
from reportgen.records.results import Results
from reportgen.records.snapshot import FitSnapshot, ResidualSnapshot

Basis = Literal["new_rows", "same_rows", "scores"]


class _Scale(NamedTuple):
    power: int  # of the error, which gives the mean loss
    unmissable: float  # a test that could miss a rise by this factor has too few rows


_SCALES: dict[Measure, _Scale] = {
    "rmse": _Scale(2, 1.5),
    "log_loss": _Scale(1, 1.5),
    "deviance": _Scale(1, 2.25),  # which grows as a squared error does
}
_SMALLEST_CHANGE = 1.05  # of an error; with millions of rows every change is beyond noise
_SMALLEST_PATTERN = 0.25  # in standard deviations of the residuals
_MOST_FREEDOM = 1e7


@dataclass(frozen=True)
class Error:
    """An error whose mean loss is as certain as an MSE from `freedom` rows with normal errors."""

    value: float
    freedom: float


def _error(value: float, log_variance: float) -> Error:
    """The log of such an MSE has the variance 2 / freedom."""
    return Error(value, max(1, 2 / max(log_variance, 2 / _MOST_FREEDOM)))


def _scored_rows(results: Results) -> int:
    return results.split.test_rows or sum(results.split.fold_rows)


def held_out_error(results: Results) -> Error:
    """The width of its interval allows for heavy tails, groups and time."""
    chosen, held = results.chosen, HeldOut.of(results)
    variance = 1.0  # no interval is given where it would say nothing
    if held.source == "cv":
        variance = (chosen.cv_se / chosen.cv_loss) ** 2 if chosen.cv_loss else 0
    elif held.interval and held.interval[0] > 0:
        width = _SCALES[held.measure].power * math.log(held.interval[1] / held.interval[0])
        variance = (width / (2 * 1.96)) ** 2
    return _error(held.value, max(variance, _least_spread(results) / _scored_rows(results)))


def _least_spread(results: Results) -> float:
    """Of a row's loss over the mean loss: rows that missed the large errors look too steady."""
    return 0.25 if results.task == "classes" else 2


def errors_on_new_rows(
    results: Results, own: FitSnapshot | None, new: FitSnapshot
) -> tuple[Error, Error]:
    """A study's held-out error, and its model's on new rows.

    The model's losses on its `own` rows show how losses vary, and how far neighbours' are alike.
    """
    held, losses = HeldOut.of(results), (own or new).relative_loss
    spread = max(_least_spread(results), losses.variance)
    rows = independent(new.loss.rows, losses.inflation)
    value = new.loss.value ** (1 / _SCALES[held.measure].power)
    # A trend that was fitted to noise adds this share of the loss, times a chi-squared with 1 df.
    trend = new.trend_leverage / independent(results.split.train_rows, losses.inflation)
    after = _error(value, max(spread, new.relative_loss.variance) / rows + 2 * trend**2)
    if not own:
        return held_out_error(results), after
    scored = _scored_rows(results)
    # Test rows that are drawn at random span the whole file, and so are seldom neighbours.
    span = results.data.rows_used if results.split.test_design == "random" else scored
    return _error(held.value, spread * (1 / scored + (losses.inflation - 1) / span)), after


def compare_errors(
    results: Results,
    before: Error,
    after: Error,
    basis: Basis,
    new_rows: int | None,
    patterned: bool = False,
) -> ErrorChange:
    """A two-sided F test. A rise is also no noise where the residuals show a tested pattern."""
    measure = MEASURES[results.task]
    scale = _SCALES[measure]
    floor = 1e-6 * (results.profile.sd if measure == "rmse" else 1)  # below it lies rounding
    ratio = max(after.value, floor) / max(before.value, floor)
    quantiles = stats.f.ppf([LEVEL / 2, 1 - LEVEL / 2], after.freedom, before.freedom)
    low, high = (quantiles ** (1 / scale.power)).tolist()
    outcome: Judgement = "too_few_rows" if high > scale.unmissable else "no_clear_change"
    if ratio > _SMALLEST_CHANGE and (ratio > high or patterned):
        outcome = "worse"
    elif ratio < min(low, 1 / _SMALLEST_CHANGE):
        outcome = "better"
    return ErrorChange(
        basis=basis,
        measure=measure,
        before=before.value,
        after=after.value,
        new_rows=new_rows,
        moved="up" if outcome == "worse" else "down" if outcome == "better" else None,
        outcome=outcome,
        noise=(low, high),
        freedom=(before.freedom, after.freedom),
    )


def awaits_rows(changes: Changes) -> bool:
    """Whether it cannot tell for want of new rows, and not of the earlier study's test rows."""
    error = changes.error
    if not (error and error.freedom and error.basis == "new_rows"):
        return False
    return changes.outcome == "too_few_rows" and error.freedom[1] < 2 * error.freedom[0]


def find_patterns(results: Results, own: FitSnapshot, new: FitSnapshot) -> tuple[Pattern, ...]:
    """A change of level or of slope shows in the residuals long before it does in their size."""
    if results.task == "regression" and new.loss.value < (1e-6 * results.profile.sd) ** 2:
        return ()
    # The model's own error counts too, and it was fitted on the training rows at least.
    leverage = results.data.rows_used / results.split.train_rows
    later = {each.label: each for each in new.residuals}
    pairs = [(each, later[each.label]) for each in own.residuals if each.label in later]
    level = LEVEL / max(1, len(pairs))
    found = [
        each
        for pair in pairs
        for each in (
            *_bias(*pair, level, leverage * (1 + new.trend_leverage)),
            *_slopes(*pair, level, leverage),
        )
    ]
    return tuple(pattern for _, pattern in sorted(found, key=lambda each: -each[0]))


def _bias(
    old: ResidualSnapshot, new: ResidualSnapshot, level: float, leverage: float
) -> Iterator[tuple[float, Pattern]]:
    size = min(abs(new.mean.value - old.mean.value), abs(new.mean.value))
    far = size > _SMALLEST_PATTERN * math.sqrt(old.mean.variance)
    if far and mean_chance(old.mean, new.mean, leverage=leverage) < level:
        yield size, Pattern(column=None, label=old.label, size=new.mean.value)


def _slopes(
    old: ResidualSnapshot, new: ResidualSnapshot, level: float, leverage: float
) -> Iterator[tuple[float, Pattern]]:
    for name, before in old.slopes.items():
        if not (after := new.slopes.get(name)):
            continue
        change = after.slope.value - before.slope.value
        size = abs(change) * after.input_sd
        expected = before.slope.variance * (before.input_sd / after.input_sd) ** 2
        far = size > _SMALLEST_PATTERN * math.sqrt(old.mean.variance)
        if far and mean_chance(before.slope, after.slope, expected, leverage) < level / len(
            old.slopes
        ):
            yield size, Pattern(column=name, label=old.label, size=change)
