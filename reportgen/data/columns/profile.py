"""What a column's values are like over all rows. The profiles of blocks add up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.columns.values import Anomalies, Values
from reportgen.data.limits import MAX_DISTINCT
from reportgen.records.data import ColumnRule

_NINES = [99, 999, 9999, 99_999, 999_999, 9_999_999, 99_999_999, 999_999_999]
_NINES_WITH_FRACTION = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99_999.9]
_ALL_NINES = frozenset(sign * each for each in _NINES + _NINES_WITH_FRACTION for sign in (1, -1))
# The numbers that are ever taken for missing-value codes.
_SUSPECTS = (_ALL_NINES - {99, 99.9, 99.99}) | {
    *(-9, -77, -88, -98, -200, -666, -777, -888, -997, -998, -7777, -8888, -9998, -32767, -32768)
}


def distinct_values(values: Floats) -> Floats | None:
    """The sorted values without gaps, or None if there are more than MAX_DISTINCT."""
    for some in (values[: MAX_DISTINCT + 2000], values):  # the first rows often settle it
        ordered = np.sort(some[~np.isnan(some)])  # np.unique is slow on many short columns
        distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
        if len(distinct) > MAX_DISTINCT or len(some) == len(values):
            break
    return distinct if len(distinct) <= MAX_DISTINCT else None


def joined_distinct(first: Floats | None, second: Floats | None) -> Floats | None:
    if first is None or second is None:
        return None
    return distinct_values(np.concatenate([first, second]))


@dataclass(slots=True)
class ColumnProfile:
    filled: int
    distinct: Floats | None
    low: float = np.inf  # of the values other than `suspects`
    high: float = -np.inf
    suspects: dict[float, int] = field(default_factory=dict)  # possible codes, at either end
    whole: bool = True
    run: tuple[float, float] | None = None  # the first and last, if each is 1 from the one before
    characters: int = 0  # in all labels
    anomalies: Anomalies = field(default_factory=Anomalies)

    @property
    def count(self) -> int:
        """Distinct values. Past the limit they are taken to be all different."""
        return self.filled if self.distinct is None else len(self.distinct)

    @property
    def ends(self) -> tuple[float, float]:
        return min([self.low, *self.suspects]), max([self.high, *self.suspects])

    def __add__(self, other: ColumnProfile) -> ColumnProfile:
        run = None if self.filled and other.filled else self.run or other.run
        if self.run and other.run and abs(self.run[1] - other.run[0]) == 1:
            run = self.run[0], other.run[1]
        return ColumnProfile(
            self.filled + other.filled,
            joined_distinct(self.distinct, other.distinct),
            min(self.low, other.low),
            max(self.high, other.high),
            dict(Counter(self.suspects) + Counter(other.suspects)),
            self.whole and other.whole,
            run,
            self.characters + other.characters,
            self.anomalies + other.anomalies,
        )


def profile_columns(values: Values, rules: dict[int, ColumnRule]) -> dict[int, ColumnProfile]:
    return {at: _profile(values, rule) for at, rule in rules.items()}


def _profile(values: Values, rule: ColumnRule) -> ColumnProfile:
    column, at = values.column(rule), rule.position
    gaps = np.isnan(column)
    filled = column[~gaps] if gaps.any() else column
    profile = ColumnProfile(len(filled), distinct_values(filled), anomalies=values.anomalies[at])
    if rule.kind == "category":
        text = values.texts[at]
        profile.characters = int(text.counts() @ np.array(list(map(len, text.cells)), dtype=int))
    elif len(filled):
        known = profile.distinct
        low, high = (filled.min(), filled.max()) if known is None else (known[0], known[-1])
        low, high = float(low), float(high)
        profile.whole = (
            low.is_integer() and high.is_integer() and bool((filled == np.rint(filled)).all())
        )
        if profile.whole and high - low == len(filled) - 1 == np.abs(np.diff(filled)).sum():
            profile.run = float(filled[0]), float(filled[-1])
        while rule.kind == "numeric" and (low in _SUSPECTS or high in _SUSPECTS):
            suspect = low if low in _SUSPECTS else high
            rest = filled[filled != suspect]
            profile.suspects[suspect], filled = len(filled) - len(rest), rest
            low, high = float(rest.min(initial=np.inf)), float(rest.max(initial=-np.inf))
        profile.low, profile.high = low, high
    return profile


def find_codes(profiles: Iterable[ColumnProfile]) -> list[tuple[float, ...]]:
    """Each column's unmistakable missing-value codes."""
    apart = [_standing_apart(profile) if profile.suspects else {} for profile in profiles]
    columns_with = Counter(code for found in apart for code in found)
    return [
        tuple(sorted(code for code, sure in found.items() if sure or columns_with[code] > 1))
        for found in apart
    ]


def _standing_apart(profile: ColumnProfile) -> dict[float, bool]:
    """The suspects that are far from the other values, and whether that alone settles it."""
    low, high, found = profile.low, profile.high, {}
    if low > high:
        return {}
    for code in sorted(profile.suspects, key=abs):
        rows, spread, nines = profile.suspects[code], high - low, code in _ALL_NINES
        if code in profile.anomalies.bounds:
            pass  # >999 is a measurement
        elif code > 0:
            if code > 8 * max(high, -low) and spread and not _are_prices(profile.distinct):
                found[code] = rows > 1 and low >= 0
        elif low >= 0 and high != -code:
            far = low - code > spread
            if far or code < -9 or rows > 2:
                found[code] = (far and (spread > 0 or nines)) or nines or rows > 2
        elif low - code > 2 * spread and (code < -9 or (profile.whole and rows > 2)):
            found[code] = nines and code <= -999 and low - code > 5 * spread
        if code not in found:
            low, high = min(low, code), max(high, code)
    return found


def _are_prices(distinct: Floats | None) -> bool:
    """Beside 9.99 and 49.99, 999.99 is one more price."""
    texts = [] if distinct is None else [f"{value:.10g}" for value in distinct.tolist()]
    return sum(text.endswith("9") for text in texts) > max(len(texts) / 2, 2)
