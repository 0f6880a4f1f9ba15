"""What a batch keeps of a run's rows, so that later rows can be tested against them."""

from reportgen.records.data import Record


class Average(Record, frozen=True, kw_only=True):
    """The mean of one number for each row."""

    value: float
    variance: float  # among the rows
    rows: int
    inflation: float = 1  # of the mean's variance, since neighbouring rows are alike


class ColumnSnapshot(Record, frozen=True, kw_only=True):
    """Of observed values: nothing is filled in."""

    rows: int
    gaps: int
    gap_inflation: float = 1
    values: Average | None = None  # of a number, but not of a date, which moves on by nature
    squares: Average | None = None  # of its distances from the mean, in standard deviations
    levels: dict[str, int] | None = None  # the rows of each
    level_inflation: float = 1


class Slope(Record, frozen=True, kw_only=True):
    """Of the residuals on one input."""

    slope: Average
    input_sd: float


class ResidualSnapshot(Record, frozen=True, kw_only=True):
    """Actual less predicted: of the target, or of whether a row has the class `label`."""

    label: str | None
    mean: Average
    slopes: dict[str, Slope]


class FitSnapshot(Record, frozen=True, kw_only=True):
    """One model on some rows. On its own study's rows it flatters, so those give no score."""

    loss: Average
    relative_loss: Average  # each row's over their mean
    residuals: list[ResidualSnapshot]
    # The mean squared distance of these rows' dates from the fitted ones' mean, in their variances.
    trend_leverage: float = 0


class Snapshot(Record, frozen=True, kw_only=True):
    columns: dict[str, ColumnSnapshot]  # the target and the features
    fit: FitSnapshot | None
