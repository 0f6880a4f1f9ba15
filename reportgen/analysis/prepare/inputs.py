"""The numeric columns and indicators that a fold makes of its coded columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.arrays import Flags, Floats, Integers
from reportgen.records.model import Input

POOL = -1
MOST_LEVELS = 200
_WAVES = (1, -1, 2, -2, 3, -3, 4, -4)
_FEWEST_GAPS = 5  # for an indicator


class OneInput(NamedTuple):
    """With the fields of `Inputs`."""

    column: int
    center: float
    scale: float
    low: float = 0.0
    high: float = 1.0
    two_valued: bool = True
    is_indicator: bool = False
    level: int = 0
    is_gap: bool = False
    wave: int = 0

    @classmethod
    def indicator(cls, column: int, share: float, level: int = 0, is_gap: bool = False) -> Self:
        scale = np.sqrt(share - share**2)
        return cls(column, share, scale, is_indicator=True, level=level, is_gap=is_gap)

    @classmethod
    def restore(cls, stored: Input) -> Self:
        return cls(
            column=stored.column,
            center=stored.center,
            scale=stored.scale,
            low=stored.low,
            high=stored.high,
            two_valued=False,
            is_indicator=stored.gap or stored.level is not None,
            level=stored.level or 0,
            is_gap=stored.gap,
            wave=stored.wave,
        )

    def stored(self, name: str) -> Input:
        return Input(
            name=name,
            column=self.column,
            center=self.center,
            scale=self.scale,
            low=self.low,
            high=self.high,
            level=self.level if self.is_indicator and not self.is_gap else None,
            gap=self.is_gap,
            wave=self.wave,
        )


# Always 0 once it is standardized. It stands in where nothing varies, as a fit needs a term.
PLACEHOLDER = OneInput(column=0, center=0.0, scale=np.inf, high=0.0)


@dataclass(frozen=True)
class Inputs:
    """One array for each field, in the order of the columns."""

    column: Integers
    center: Floats  # also the fill for a gap
    scale: Floats
    low: Floats  # the training range
    high: Floats
    two_valued: Flags  # or a wave: it has no powers or splines
    is_indicator: Flags
    level: Integers  # a category's indicator's
    is_gap: Flags  # the indicator of a numeric column's gaps
    wave: Integers  # as in `Input`

    @classmethod
    def of(cls, each: Sequence[OneInput]) -> Self:
        arrays = map(np.array, zip(*each, strict=True))
        return cls(**dict(zip(OneInput._fields, arrays, strict=True)))

    def __iter__(self) -> Iterator[OneInput]:
        return map(
            OneInput, *(getattr(self, name).tolist() for name in OneInput._fields), strict=True
        )

    def take(self, index: Integers | Flags) -> Inputs:
        return Inputs(**{name: field[index] for name, field in vars(self).items()})

    def joined(self, others: Sequence[OneInput]) -> Inputs:
        if not others:
            return self
        more = vars(Inputs.of(others))
        both = Inputs(**{name: np.append(own, more[name]) for name, own in vars(self).items()})
        return both.take(np.argsort(both.column, kind="stable"))


def numbers(summary: ColumnSummary, seasons: Sequence[int]) -> Inputs:
    """The numeric columns that vary."""
    scale = np.sqrt(summary.squares / summary.weight)
    usable = (summary.low < summary.high) & (scale > 0)
    usable[[*summary.levels, *seasons]] = False
    never, zeros = np.zeros(len(scale), bool), np.zeros(len(scale), int)
    return Inputs(
        column=np.arange(len(scale)),
        center=summary.mean,
        scale=scale,
        low=summary.low,
        high=summary.high,
        two_valued=summary.two_valued,
        is_indicator=never,
        level=zeros,
        is_gap=never,
        wave=zeros,
    ).take(usable)


def waves(seasons: Sequence[int]) -> list[OneInput]:
    return [
        OneInput(column, center=0.0, scale=1.0, low=-1.0, wave=wave)
        for column in seasons
        for wave in _WAVES
    ]


def level_shares(summary: ColumnSummary, column: int, fewest_rows: int) -> dict[int, float]:
    """Of the pool of rare levels, if there are any, and of each level that stands alone."""
    rows, weights = summary.levels[column]
    if len(rows) > MOST_LEVELS:  # a cut by count treats tied levels alike
        fewest_rows = max(fewest_rows, np.sort(rows)[-MOST_LEVELS - 1] + 1)
    alone = rows >= fewest_rows
    pool = {POOL: weights[~alone].sum() / summary.weight} if rows[~alone].any() else {}
    return pool | {k: weights[k] / summary.weight for k in np.flatnonzero(alone).tolist()}


def level_indicators(column: int, shares: dict[int, float]) -> list[OneInput]:
    """One for two levels, and one each for more."""
    levels = list(shares)[len(shares) <= 2 :]
    return [OneInput.indicator(column, shares[level], level) for level in levels]


def gap_indicators(summary: ColumnSummary) -> list[OneInput]:
    """Columns with the same gaps share one."""
    gappy = np.flatnonzero((summary.gaps[0] >= _FEWEST_GAPS) & (summary.present > 0))
    distinct = gappy[np.unique(summary.gaps[:, gappy], axis=1, return_index=True)[1]]
    return [
        OneInput.indicator(column, 1 - summary.present[column] / summary.weight, is_gap=True)
        for column in distinct
    ]
