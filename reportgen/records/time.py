"""The chosen model's held-out predictions along time. Times of a date count in days since 1970."""

from typing import Literal

from reportgen.records.data import Record
from reportgen.records.scores import Estimated, Interval, Series, Source


class Timeline(Record, frozen=True, kw_only=True):
    """Means over the rows of each point. For two classes, the event's share and probability."""

    times: Series
    actual: Series
    predicted: Series
    lower: Series | None  # of the 90% prediction intervals, which are for single rows
    upper: Series | None
    rows_per_point: float


class Period(Record, frozen=True, kw_only=True):
    start: float
    end: float
    rows: int
    loss: float  # the task's, as the folds measure it
    rmse: float | None  # in the target's own units; None for classes
    bias: Estimated | None  # actual less predicted; None for several classes
    brier: float | None = None  # of two classes


class Naive(Record, frozen=True, kw_only=True):
    """The target's own earlier value as the prediction, which the model may not use."""

    lag: Literal["last", "day", "week", "year"]
    rows: int  # that have such a value; both errors are of these
    rmse: float
    chosen_rmse: float
    interval: Interval | None  # 95%, of the chosen model's RMSE less this one


class OverTime(Record, frozen=True, kw_only=True):
    column: str
    is_date: bool
    source: Source
    timeline: Timeline | None  # None for several classes
    periods: list[Period]
    latest: Period  # the last quarter of these rows
    naive: list[Naive]  # none for classes
    # Where rows share a time: the columns that say which earlier row is a row's own. Without
    # any, the earlier value is the mean of that time's rows.
    matched_by: list[str]
    averaged: bool = False  # so it is here
    typical: float | None  # the mean of the actual values, if none is negative
    error_share: float | None  # the RMSE over that
