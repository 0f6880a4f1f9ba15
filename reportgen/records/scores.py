"""How well a model predicts rows that it never saw. Intervals are 95%, or None if unknowable."""

from typing import ClassVar, Literal

from reportgen.records.data import Record

Interval = tuple[float, float]
Series = list[float]
Source = Literal["test", "out_of_fold"]


class _TaskScores(Record, frozen=True, kw_only=True, tag_field="task"):
    ERROR: ClassVar[str]  # the field that models are compared by

    @property
    def error(self) -> float:
        return getattr(self, self.ERROR)

    @property
    def error_interval(self) -> Interval | None:
        return getattr(self, f"{self.ERROR}_interval")


class Scores(_TaskScores, frozen=True, kw_only=True, tag="regression"):
    ERROR = "rmse"
    mse: float
    rmse: float
    mae: float
    r2: float | None
    rmse_interval: Interval | None = None
    log: Scores | None = None  # under --log-target, the same on the log scale


class ClassScores(_TaskScores, frozen=True, kw_only=True, tag="classes"):
    ERROR = "log_loss"
    log_loss: float
    brier: float  # of the event; with several classes, summed over them
    auc: float | None  # with several, the mean of each against the rest; None with one class
    accuracy: float  # of the likeliest class
    log_loss_interval: Interval | None = None
    brier_interval: Interval | None = None
    auc_interval: Interval | None = None
    accuracy_interval: Interval | None = None


class CountScores(_TaskScores, frozen=True, kw_only=True, tag="counts"):
    ERROR = "deviance"
    deviance: float  # Poisson, the mean over rows
    rmse: float
    mae: float
    deviance_interval: Interval | None = None


AnyScores = Scores | ClassScores | CountScores


class Estimated(Record, frozen=True, kw_only=True):
    value: float
    interval: Interval | None


class Confusion(Record, frozen=True, kw_only=True):
    """Lists follow `Results.classes`. Shares are weighted, and None where no row decides them."""

    threshold: float | None  # on the event's probability; None for the likeliest of several
    counts: list[list[int]]  # rows, by actual and then by predicted class
    recall: list[Estimated | None]  # with two classes: specificity, then sensitivity
    precision: list[Estimated | None]
    false_alarms: list[float | None]  # rows wrongly called this class, for each that truly is
    specificity: tuple[Estimated | None, ...] = ()  # of each class against the rest


class CalibrationBin(Record, frozen=True, kw_only=True):
    rows: int
    predicted: float
    observed: Estimated


class ClassCurves(Record, frozen=True, kw_only=True):
    """One class against the rest."""

    label: str
    share: float  # of the rows
    auc: Estimated
    false_positive_rates: Series
    true_positive_rates: Series  # which are also the recalls of `precisions`
    precisions: Series
    average_precision: float
    calibration: list[CalibrationBin]
    # Ideally 1 and 0, on the log odds. The intercept is fitted with the slope held at 1.
    slope: Estimated | None  # None where the predictions are constant, or separate the rows
    intercept: Estimated | None


class Classification(Record, frozen=True, kw_only=True):
    """The chosen model's probabilities beside what happened."""

    source: Source
    rows: int
    confusion: Confusion
    # With two classes: at the threshold of the highest sensitivity plus specificity among the
    # out-of-fold predictions.
    tuned: Confusion | None
    curves: list[ClassCurves]  # the event's, or those of each of several that these rows hold


class Dispersion(Record, frozen=True, kw_only=True):
    """A count with the mean m has the variance m (1 + linear + quadratic m)."""

    linear: float
    quadratic: float


class CountFit(Record, frozen=True, kw_only=True):
    """How often each count occurs, beside how often the chosen model expects it."""

    source: Source
    rows: int
    starts: list[int]  # each bin runs up to the next start, and the last has no end
    observed: Series
    poisson: Series
    negative_binomial: Series  # with `dispersion`, as the prediction intervals are
    variance_ratio: Estimated  # over the Poisson's, out of fold
    dispersion: Dispersion
    level: float  # of the prediction intervals
    coverage: Estimated  # of these rows; whole-number ends make it exceed the level
