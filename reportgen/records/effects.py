"""What each column does, as results.json holds it."""

from typing import Literal

from reportgen.records.data import Record


class Importance(Record, frozen=True, kw_only=True):
    """A column, or a group of strongly correlated ones, left out and the model refitted."""

    column: str  # in a group, the member that goes most with the predictions
    members: tuple[str, ...] = ()
    rise: float | None = None  # in CV loss; None in studies of format 1, which did not refit
    rise_se: float | None = None
    effect: float  # the root of a positive rise
    share: float  # of the positive rises
    direction: Literal["up", "down", "mixed", "levels"]


class EffectCurve(Record, frozen=True, kw_only=True):
    """The average prediction with one column set to each of some values."""

    x: list[float]  # for a category, indexes into `levels`
    levels: list[str]
    prediction: list[float]
    low: list[float] | None  # 5th and 95th percentiles of refits, blind to the penalty's bias
    high: list[float] | None


class Effect(Record, frozen=True, kw_only=True, omit_defaults=True):
    """The change in the prediction, in the target's units, averaged over training rows."""

    column: str
    average: float | None = None  # for each unit of a number, and each day of a date
    average_spread: tuple[float, float] | None = None  # as EffectCurve.low and high
    gap: float | None = None  # of a number's being missing, where it has an indicator
    gap_spread: tuple[float, float] | None = None
    levels: dict[str, float] | None = None  # against the first of these
    level_spreads: dict[str, tuple[float, float]] | None = None
    narrowed: tuple[str, ...] = ()  # levels that occur in only part of the data, averaged there
    curve: EffectCurve | None = None  # for the leading columns
    moves_with: tuple[str, ...] = ()  # its group's members, which follow it along that curve
    rug: tuple[float, ...] = ()


class Interaction(Record, frozen=True, kw_only=True):
    """One column's curve, at a few values of the column that changes it most."""

    column: str
    by: str
    values: list[float]  # of a number
    levels: list[str]  # or of a category
    curves: list[EffectCurve]


class OlsTerm(Record, frozen=True, kw_only=True):
    term: str
    estimate: float
    se: float | None  # None where too few rows or clusters decide the estimate
    interval: tuple[float, float] | None  # 95%
    p_value: float | None


class OlsTable(Record, frozen=True, kw_only=True):
    """OLS on the inputs, in their own units, with each category's first level as reference."""

    errors: Literal["rows", "copies", "groups", "blocks"]  # HC3, or clustered by these
    degrees_of_freedom: int
    terms: list[OlsTerm]  # the intercept first
    references: dict[str, str]
    aliased: list[str]  # left out as exact combinations of earlier ones
