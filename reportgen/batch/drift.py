"""Whether a model's error changed by more than noise."""

import math
from typing import NamedTuple

from msgspec import structs
from scipy import stats

from reportgen.batch.averages import SIGNIFICANCE, effective_rows
from reportgen.records.batch import Changes, ErrorChange, HeldOut, Measure
from reportgen.records.results import Results
from reportgen.records.snapshot import FitSnapshot


class _Scale(NamedTuple):
    power: int  # of the error, which gives the mean loss
    unmissable: float  # a test that could miss a rise by this factor has too few rows


_SCALES: dict[Measure, _Scale] = {
    "rmse": _Scale(2, 1.5),
    "log_loss": _Scale(1, 1.5),
    "deviance": _Scale(1, 2.25),  # which grows as a squared error does
}
_SMALLEST_CHANGE = 1.05  # of an error; with millions of rows every change is beyond noise
_MOST_FREEDOM = 1e7


def _freedom(log_variance: float) -> float:
    """An MSE from this many rows with normal errors has a log of this variance."""
    return max(1, 2 / max(log_variance, 2 / _MOST_FREEDOM))


def _held_out(results: Results) -> tuple[HeldOut, int]:
    """With its rows. A study has a nested score just where its test set is small or absent."""
    held, split = HeldOut.of(results, prefer_nested=True), results.split
    return held, split.test_rows if held.source == "test" else sum(split.fold_rows)


def fitted_rows(results: Results) -> int:
    """Of the saved model."""
    return results.saved.rows if results.saved else results.split.train_rows


def _least_spread(results: Results) -> float:
    """Of a row's loss over the mean loss: rows that missed the large errors look too steady."""
    return 0.25 if results.task == "classes" else 2


def _held_out_freedom(results: Results) -> float:
    """The width of the error's interval allows for heavy tails, groups and time."""
    chosen, (held, rows) = results.chosen, _held_out(results)
    variance = 1.0  # no interval is given where it would say nothing
    if held.source == "cv":
        # The standard error of a few folds is itself uncertain.
        widened = float(stats.t.ppf(0.975, max(1, len(chosen.fold_loss) - 1))) / 1.96
        variance = (widened * chosen.cv_se / chosen.cv_loss) ** 2 if chosen.cv_loss else 0
    elif held.interval and held.interval[0] > 0:
        width = _SCALES[held.measure].power * math.log(held.interval[1] / held.interval[0])
        variance = (width / (2 * 1.96)) ** 2
    return _freedom(max(variance, _least_spread(results) / rows))


def compare_own_errors(
    old: Results, new: Results, new_rows: int | None, overdispersion: float = 1
) -> ErrorChange:
    """Where the two share test rows, the test errs toward no change."""
    (before, _), (after, _) = _held_out(old), _held_out(new)
    change = ErrorChange(
        basis="same_rows" if new_rows == 0 else "scores",
        measure=before.measure,
        before=before.value,
        after=after.value,
        new_rows=new_rows,
        moved=None,
        sources=(before.source, after.source),
        freedom=(_held_out_freedom(old), _held_out_freedom(new)),
    )
    if new_rows == 0 and math.isclose(before.value, after.value, rel_tol=1e-6):
        return structs.replace(change, outcome="no_clear_change")  # the very same predictions
    return _tested(change, old, False, 1 if new_rows == 0 else overdispersion)


def compare_on_new_rows(
    results: Results,
    own: FitSnapshot | None,
    new: FitSnapshot,
    new_rows: int,
    patterned: bool,
    overdispersion: float = 1,
) -> ErrorChange:
    """A study's held-out error against its model's on new rows.

    The model's losses on its `own` rows show how losses vary, and how far neighbours' are alike.
    """
    (held, scored), losses = _held_out(results), (own or new).relative_loss
    spread = max(_least_spread(results), losses.variance)
    # Rows that are held out at random span the whole file, and so are seldom neighbours.
    span = results.data.rows_used if results.split.test_design == "random" else scored
    before = spread * (1 / scored + (losses.inflation - 1) / span)
    after = max(spread, new.relative_loss.variance) / effective_rows(
        new.loss.rows, losses.inflation
    )
    # A trend that was fitted to noise adds this share of the loss, times a chi-squared with 1 df.
    inflation = max((each.mean.inflation for each in (own or new).residuals), default=1)
    trend = new.trend_leverage / effective_rows(fitted_rows(results), inflation)
    change = ErrorChange(
        basis="new_rows",
        measure=held.measure,
        before=held.value,
        after=new.loss.value ** (1 / _SCALES[held.measure].power),
        new_rows=new_rows,
        moved=None,
        sources=(held.source, "new_rows"),
        freedom=(
            _freedom(before) if own else _held_out_freedom(results),
            _freedom(after + 2 * trend**2),
        ),
    )
    return _tested(change, results, patterned, overdispersion)


def _tested(
    change: ErrorChange, results: Results, patterned: bool, overdispersion: float
) -> ErrorChange:
    """A two-sided F test. A rise is also no noise where the residuals show a tested pattern."""
    assert change.freedom
    scale = _SCALES[change.measure]
    floor = 1e-6 * (results.profile.sd if change.measure == "rmse" else 1)  # below it is rounding
    ratio = max(change.after, floor) / max(change.before, floor)
    z = scale.power * math.log(ratio) / math.sqrt(sum(2 / each for each in change.freedom))
    before, after = (max(1, each / overdispersion) for each in change.freedom)
    quantiles = stats.f.ppf([SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2], after, before)
    low, high = (quantiles ** (1 / scale.power)).tolist()
    change = structs.replace(change, noise=(low, high), freedom=(before, after), z=z)
    if ratio > _SMALLEST_CHANGE and (ratio > high or patterned):
        return structs.replace(change, moved="up", outcome="worse")
    if ratio < min(low, 1 / _SMALLEST_CHANGE):
        return structs.replace(change, moved="down", outcome="better")
    outcome = "too_few_rows" if high > scale.unmissable else "no_clear_change"
    return structs.replace(change, outcome=outcome)


def awaits_rows(changes: Changes) -> bool:
    """Whether it cannot tell for want of new rows, and not of the earlier study's test rows."""
    error = changes.error
    if not (error and error.freedom and error.basis == "new_rows"):
        return False
    return changes.outcome == "too_few_rows" and error.freedom[1] < 2 * error.freedom[0]


def tells_more(longer: Changes, step: Changes) -> bool:
    """Whether a comparison with an earlier run has more new rows, and is no less decided."""
    rows = [(each.error and each.error.new_rows) or 0 for each in (longer, step)]
    return rows[0] > rows[1] and longer.outcome in (
        "worse",
        "better",
        "no_clear_change",
        step.outcome,
    )
