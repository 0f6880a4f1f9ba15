"""The chosen model with all of its preparation, as model.json holds it."""

from typing import Literal

from reportgen.records.data import ColumnRule, Record
from reportgen.records.keys import TaskName
from reportgen.records.results import Scale
from reportgen.records.scores import Dispersion

FORMAT = 2


Cycle = Literal["weekday", "hour", "month", "season"]
MONTHS = tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())  # noqa: SIM905
CYCLE_LEVELS: dict[Cycle, tuple[str, ...]] = {
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "hour": tuple(f"{hour:02}h" for hour in range(24)),
    "month": MONTHS,
}


class CalendarPart(Record, frozen=True, kw_only=True):
    """Of a date, a further feature after the file's. A column of numbers becomes its category.

    The season is the day of the year, from 0, whose inputs are waves. The others are categories.
    """

    column: int
    cycle: Cycle
    first: int | None = None  # the number that starts the cycle; None for a date


class Input(Record, frozen=True, kw_only=True):
    """A numeric column or an indicator. It is filled with `center`, then standardized."""

    name: str
    column: int  # index into SavedModel.features, and past them into the calendar's
    center: float
    scale: float
    low: float  # the training range, in the column's own units
    high: float
    level: int | None = None  # an indicator's level; -1 for the pool of rare levels
    gap: bool = False  # the indicator of a numeric column's gaps
    wave: int = 0  # k for sin(2 pi k day / 365.25), and -k for the cosine


class Hinge(Record, frozen=True, kw_only=True):
    """max(side (x - knot), 0), for an input x in its own units, clipped to its training range."""

    input: int
    knot: float
    side: Literal[-1, 0, 1]  # 0 for x - knot itself
    logged: bool  # then log(x / knot) stands for x - knot


class Preparation(Record, frozen=True, kw_only=True):
    """Fill, encode, standardize, rotate (with --pca), clip and expand."""

    calendar: tuple[CalendarPart, ...] = ()
    inputs: tuple[Input, ...]
    # For each category column: the levels that stand alone, and whether the rest form a pool.
    # Without a pool, another level is a gap, which is filled like any other.
    levels: dict[int, tuple[int, ...]]
    pooled: tuple[int, ...]
    min_level_rows: int
    components: tuple[tuple[float, ...], ...] | None  # rows are principal axes of the inputs
    bounds: tuple[tuple[float, float], ...] | None  # on the factors of higher-order terms
    terms: tuple[tuple[int, ...], ...]  # each lists its factors: inputs, or components
    term_bounds: tuple[tuple[float, float], ...] | None  # on each term of two or more factors
    hinges: tuple[Hinge, ...] = ()  # further terms, after those
    added_scale: float = 1  # on standardized terms other than the inputs, which pay more for it
    rescale: bool  # whether terms are standardized again before the penalty applies


class IntervalRule(Record, frozen=True, kw_only=True):
    """A prediction p gets the interval p + below(p) to p + above(p), linear between knots."""

    level: float
    scale: Scale  # on the log scale, p is the predicted log, and the ends are logs too
    knots: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]


class SavedModel(Record, frozen=True, kw_only=True):
    format: int = FORMAT
    task: TaskName = "regression"
    target: ColumnRule  # for classes, its levels are the classes
    exposure: ColumnRule | None = None
    features: tuple[ColumnRule, ...]
    family: str
    degree: int
    alpha: float | None
    l1_ratio: float | None
    kept_separated: bool = False  # the kept terms alone have no fit, and got the weakest ridge
    preparation: Preparation
    intercept: float
    coefficients: tuple[float, ...]  # one for each term, before the second standardization
    # With several classes: one for each, and `coefficients` holds each one's in turn.
    class_intercepts: tuple[float, ...] = ()
    smearing: float | None  # under --log-target: predict exp(linear part) times this
    log_bounds: tuple[float, float] | None  # but first clip the linear part to these, as for counts
    interval: IntervalRule | None  # of regression
    dispersion: Dispersion | None = None  # of counts
    # Under --refit, this model is of all rows, and `tested` is the one of the training rows.
    tested: SavedModel | None = None
