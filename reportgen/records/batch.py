"""What a batch stores about each run of a study, and about the step from one run to the next."""

import math
from typing import Any, Literal, Self

from reportgen.records.data import Record
from reportgen.records.results import Finding, Results, Verdict
from reportgen.records.scores import AnyScores, Interval

Status = Literal["done", "skipped", "failed", "pending"]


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
    """The chosen model's error, from the soundest source that the study has."""

    source: Literal["test", "nested", "cv"]
    rmse: float
    interval: Interval | None  # 95%

    @classmethod
    def of(cls, results: Results) -> Self:
        if test := results.chosen.test:
            return cls(source="test", rmse=test.error, interval=test.error_interval)
        if nested := results.nested:
            return cls(source="nested", rmse=nested.error, interval=nested.error_interval)
        own_units = results.chosen.out_of_fold
        rmse = own_units.error if own_units else math.sqrt(results.chosen.cv_loss)
        return cls(source="cv", rmse=rmse, interval=None)


class Shift(Record, frozen=True, kw_only=True):
    column: str  # or an indicator, such as "region=north"
    mean: tuple[float, float]
    sd: tuple[float, float]


class ErrorChange(Record, frozen=True, kw_only=True):
    # new_rows: `after` is the earlier model's RMSE on the rows that it never saw. Otherwise it is
    # the later study's own, and either no row is new (same_rows) or that is unknown (scores).
    basis: Literal["new_rows", "same_rows", "scores"]
    before: float
    after: float
    new_rows: int | None
    moved: Literal["up", "down"] | None  # by more than noise


class Changes(Record, frozen=True, kw_only=True):
    """Each pair is (earlier, later)."""

    drift: bool  # the error moved by more than noise, and the data is the cause
    error: ErrorChange | None  # None if the targets differ
    target: tuple[str, str]
    rows: tuple[int, int]
    model: tuple[ModelSummary, ModelSummary]
    verdict: tuple[Verdict, Verdict]
    settings: dict[str, tuple[Any, Any]]
    columns_added: list[str]
    columns_removed: list[str]
    terms_added: list[str]
    terms_removed: list[str]
    sign_flips: list[str]
    shifted: list[Shift]
    findings_added: list[str]
    findings_removed: list[str]


class Run(Record, frozen=True, kw_only=True):
    """One finished run of a study, as its run.json holds it."""

    number: int  # from 1
    time: str  # ISO 8601, in UTC
    key: str | None  # of all that went in; None if the run must not be skipped next time
    results_sha256: str
    files: list[str]  # that it wrote to the report folder
    data: str
    target: str
    rows: int
    verdict: Verdict
    model: ModelSummary
    test: AnyScores | None
    error: HeldOut
    findings: list[Finding]
    previous_sha256: str | None  # of the results that `changes` starts from
    changes: Changes | None


class Entry(Record, frozen=True, kw_only=True):
    """How one study fared in this batch."""

    name: str
    data: str
    status: Status
    cause: str | None
    stale: bool  # its report is from earlier data or settings
    runs: list[Run]  # the oldest first
    notices: tuple[str, ...] = ()
