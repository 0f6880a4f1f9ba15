"""Which polynomial degrees are worth their cost. The cost is counted, never timed."""

from dataclasses import dataclass

from reportgen.analysis.validate.training import Training
from reportgen.errors import InputError
from reportgen.settings import Settings

DEFAULT_DEGREES = (1, 2, 3)
TERM_BUDGET = 2_000
NAMED_TERM_BUDGET = 20_000  # for degrees that the user asked for
MOST_TERMS = 100_000
MOST_CROSS_PRODUCTS = 8_000  # the smaller of rows and terms
_WORK_BUDGET = 8e9
_WORK_PER_ROW = 2e4
_NAMED_WORK_FACTOR = 25
_FEW_ROWS = 30  # among so few, some fit of many terms will cross-validate well by luck


@dataclass(frozen=True)
class PlannedDegree:
    degree: int
    terms: int
    skipped: str | None


def fit_work(rows: int, terms: int) -> float:
    """Roughly the operations in one fold: all paths, the terms' values and their cross-products."""
    smaller = min(rows, terms)
    return terms * (2000 * smaller + rows * (10 + smaller / 40))


def term_budget(settings: Settings) -> int:
    return NAMED_TERM_BUDGET if settings.degrees else TERM_BUDGET


def plan_degrees(training: Training, settings: Settings) -> list[PlannedDegree]:
    """The lowest degree always runs, unless it is past the limits of the program."""
    rows, fits = training.splits.train_rows, len(training.splits.partitions[0].folds) + 1
    allowed = (_WORK_BUDGET + _WORK_PER_ROW * rows) * (
        _NAMED_WORK_FACTOR if settings.degrees else 1
    )
    planned: list[PlannedDegree] = []
    for degree in settings.degrees or DEFAULT_DEGREES:
        terms = training.encoder.count_terms(degree)
        work = fits * fit_work(rows, terms) / allowed
        reason = None
        if not planned:
            _refuse_past_limits(degree, terms, rows)
        elif terms == planned[-1].terms:
            reason = "it adds no terms, since powers of these columns repeat the columns themselves"
        elif terms > term_budget(settings):
            reason = f"its {terms:,} terms exceed the budget of {term_budget(settings):,}"
        elif not settings.degrees and rows < _FEW_ROWS and terms >= rows:
            reason = f"{rows} rows are too few to tell whether its {terms:,} terms help"
        elif work > 1:
            reason = (
                f"{fits:,} fits of its {terms:,} terms on {rows:,} rows would take "
                f"{max(work, 1.1):,.1f} times the budget of work"
            )
        planned.append(PlannedDegree(degree, terms, reason))
    return planned


def _refuse_past_limits(degree: int, terms: int, rows: int) -> None:
    if terms > MOST_TERMS or min(terms, rows) > MOST_CROSS_PRODUCTS:
        remedy = "Add a lower degree to --degrees, or use" if degree > 1 else "Use"
        raise InputError(
            f"Degree {degree} makes {terms:,} terms. The limit is {MOST_TERMS:,}, or "
            f"{MOST_CROSS_PRODUCTS:,} where there are more rows than that. {remedy} fewer columns, "
            "with --features or --drop."
        )
