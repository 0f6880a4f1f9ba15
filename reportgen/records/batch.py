"""What a batch stores about each run of a study, and about the step from one run to the next."""

import math
from typing import Any, Literal, Self

from msgspec import UNSET, UnsetType, field

from reportgen.records.data import Record
from reportgen.records.keys import TaskName
from reportgen.records.results import Finding, Results, Verdict
from reportgen.records.scores import AnyScores, Interval

FORMAT = 2

Status = Literal["done", "skipped", "failed", "pending"]
ErrorOutcome = Literal["worse", "too_few_rows", "no_clear_change", "better"]  # the worst first
Measure = Literal["rmse", "log_loss", "deviance"]
ErrorSource = Literal["test", "nested", "cv"]

MEASURES: dict[str, Measure] = {"regression": "rmse", "classes": "log_loss", "counts": "deviance"}


class ModelSummary(Record, frozen=True, kw_only=True):
    family: str
    degree: int
    splines: bool = False
    alpha: float | None
    l1_ratio: float | None
    gamma: float | None = None
    components: int | None = None
    terms: int
    nonzero: int

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(**{name: getattr(results.chosen, name) for name in cls.__struct_fields__})


class HeldOut(Record, frozen=True, kw_only=True):
    """The chosen model's error, from the soundest source that the study has, under its own name."""

    source: ErrorSource
    rmse: float | UnsetType = UNSET
    log_loss: float | UnsetType = UNSET
    deviance: float | UnsetType = UNSET
    interval: Interval | None  # 95%

    @property
    def measure(self) -> Measure:
        return next(name for name in MEASURES.values() if getattr(self, name) is not UNSET)

    @property
    def value(self) -> float:
        return getattr(self, self.measure)

    @classmethod
    def of(cls, results: Results, prefer_nested: bool = False) -> Self:
        chosen, measure = results.chosen, MEASURES[results.task]
        test = None if prefer_nested and results.nested else chosen.test
        source: ErrorSource = "test" if test else "nested" if results.nested else "cv"
        scores = test or results.nested or chosen.out_of_fold
        cv_error = math.sqrt(chosen.cv_loss) if measure == "rmse" else chosen.cv_loss
        interval = scores.error_interval if scores and source != "cv" else None
        named: dict[str, Any] = {measure: scores.error if scores else cv_error}
        return cls(source=source, interval=interval, **named)


class ValueShift(Record, frozen=True, kw_only=True):
    column: str  # or an indicator, such as "region=north"
    mean: tuple[float, float]
    sd: tuple[float, float]
    share: bool = False  # it is an indicator, so the means are shares of the rows


class GapShift(Record, frozen=True, kw_only=True):
    column: str
    share: tuple[float, float]  # of the rows that have no value


class NewLevels(Record, frozen=True, kw_only=True):
    column: str
    levels: list[str]  # the commonest first
    share: float  # of the later rows


class Pattern(Record, frozen=True, kw_only=True):
    """How the earlier model errs on the new rows, as it did not on its own."""

    column: str | None  # the input that its residuals now follow; None if all are off alike
    label: str | None  # the class whose probability is off
    size: float  # the mean of actual less predicted, or the change in its slope on the input


class ErrorChange(Record, frozen=True, kw_only=True):
    # new_rows: `after` is the earlier model's error on the rows that it never saw. Otherwise it is
    # the later study's own, and either no row is new (same_rows) or that is unknown (scores).
    basis: Literal["new_rows", "same_rows", "scores"]
    measure: Measure = "rmse"
    before: float
    after: float
    new_rows: int | None
    moved: Literal["up", "down"] | None  # by more than noise
    # Format 1 stored none of the rest.
    outcome: ErrorOutcome | None = None
    sources: tuple[ErrorSource, ErrorSource | Literal["new_rows"]] | None = None
    noise: Interval | None = None  # `after` over `before` lies within this 99 times in 100
    freedom: tuple[float, float] | None = None  # of the two errors, in the F test
    z: float | None = None  # the change in standard errors, as the rows alone give those


class Changes(Record, frozen=True, kw_only=True):
    """Each pair is (earlier, later)."""

    outcome: ErrorOutcome | None = None  # of `error` and `own_error` together
    drift: bool  # the error moved by more than noise, and the data is the cause
    data_shifted: bool = False  # a shift or pattern passed its test, or rows or columns went
    error: ErrorChange | None  # None if the two studies' errors measure different things
    own_error: ErrorChange | None = None  # the two studies' own, where `error` is of new rows
    patterns: tuple[Pattern, ...] = ()
    bias_z: float | None = None  # as `ErrorChange.z`, for the mean residual
    target: tuple[str, str]
    task: tuple[TaskName, TaskName] = ("regression", "regression")
    classes: tuple[list[str] | None, list[str] | None] = (None, None)
    rows: tuple[int, int]
    rows_removed: int | None = None  # None where the rows are not known
    rows_unscored: int = 0  # new rows of a class that the earlier model lacks
    model: tuple[ModelSummary, ModelSummary]
    verdict: tuple[Verdict, Verdict]
    settings: dict[str, tuple[Any, Any]]
    columns_added: list[str]
    columns_removed: list[str]
    why_removed: dict[str, str] = field(default_factory=dict)  # of those that the file still has
    columns_retyped: tuple[str, ...] = ()  # numbers that became labels, or the like
    terms_added: list[str]
    terms_removed: list[str]
    sign_flips: list[str]
    # Whose the later figures of the next three are. The earlier ones are the earlier data's.
    shifts_of: Literal["new_rows", "all_rows"] | None = None
    shifted: list[ValueShift]
    gaps: tuple[GapShift, ...] = ()
    new_levels: tuple[NewLevels, ...] = ()
    findings_added: list[str]
    findings_removed: list[str]


class Accumulated(Record, frozen=True, kw_only=True):
    """A run against one before the last."""

    run: int  # the earlier one's number
    time: str
    changes: Changes


class Run(Record, frozen=True, kw_only=True):
    """One finished run of a study, as its run.json holds it."""

    format: int = FORMAT
    number: int  # from 1
    time: str  # ISO 8601, in UTC
    key: str | None  # of all that went in; None if the run must not be skipped next time
    results_sha256: str
    files: list[str]  # that it wrote to the report folder
    data: str
    target: str
    task: TaskName = "regression"
    classes: list[str] | None = None
    rows: int
    verdict: Verdict
    model: ModelSummary
    test: AnyScores | None
    error: HeldOut
    findings: list[Finding]
    previous_sha256: str | None  # of the results that `changes` starts from
    previous_time: str | None = None
    changes: Changes | None
    # Where the runs between brought too few rows each, all of those rows together.
    accumulated: Accumulated | None = None
    awaits_rows_since: int | None = None  # the run that the next is to be tested against, too

    @property
    def judged(self) -> Changes | None:
        """The comparison that gives this run its outcome."""
        return self.accumulated.changes if self.accumulated else self.changes

    @property
    def outcome(self) -> ErrorOutcome | None:
        return self.judged.outcome if self.judged else None

    @property
    def since(self) -> str | None:
        """The time of the run that it is judged against."""
        return self.accumulated.time if self.accumulated else self.previous_time


class Entry(Record, frozen=True, kw_only=True):
    """How one study fared in this batch."""

    name: str
    data: str
    status: Status
    cause: str | None
    stale: bool  # its report is from earlier data or settings
    runs: list[Run]  # the oldest first
    notices: tuple[str, ...] = ()
