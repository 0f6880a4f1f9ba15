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
    by_class: dict[str, list[float]] | None = None  # with several classes, each one's probability


class Effect(Record, frozen=True, kw_only=True, omit_defaults=True):
    """The change in the prediction, averaged over training rows.

    That is in the target's units, the event's probability, or the count for a unit of exposure.
    """

    column: str
    of_class: str | None = None  # among several: the one whose probability it moves most
    # With two classes or counts: the typical factor on the odds or the rate, for `average` or
    # for each of `levels`. Without added terms it is the same in every row.
    ratio: float | None = None
    level_ratios: dict[str, float] | None = None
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
    of_class: str | None = None
    values: list[float]  # of a number
    levels: list[str]  # or of a category
    curves: list[EffectCurve]


class Estimate(Record, frozen=True, kw_only=True):
    term: str
    estimate: float
    se: float | None  # None where too few rows or clusters decide the estimate
    interval: tuple[float, float] | None  # 95%
    p_value: float | None


class Estimates(Record, frozen=True, kw_only=True):
    """The unpenalized fit to the inputs, in their own units, against each first level.

    For classes and counts these are log odds and log rates, whose exponentials are ratios.
    """

    # From the likelihood, as R's glm has them; robust by rows (HC3 for OLS); or clustered.
    errors: Literal["likelihood", "rows", "copies", "groups", "blocks"]
    degrees_of_freedom: int | None  # None for the normal distribution
    reference_class: str | None = None  # among several: the odds of the others are against it
    terms: list[Estimate]  # the intercept first
    references: dict[str, str]
    aliased: list[str]  # left out as exact combinations of earlier ones
