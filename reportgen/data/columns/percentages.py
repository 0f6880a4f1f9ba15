"""What bare numbers mean in a column that also holds percentages."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import structs

from reportgen.arrays import Floats
from reportgen.data.notation.numbers import Number
from reportgen.records.data import ColumnRule

Reading = Literal["percentages", "shares", "unclear"]

NOTES: dict[Reading, str] = {
    "percentages": "numbers without a percent sign read as percentages",
    "shares": "shares and percentages brought to one scale, on which 0.12 is 12%",
}
UNCLEAR = (
    "it mixes percentages such as 12% with numbers that may be shares or percentages; "
    "write it one way"
)

_ODDS = 20  # by which one reading must fit better than the other
_COMPARED = 300
_CODES = (-9999, -999, -99, -9, 999, 9999, 99_999)


def settle_percentages(
    numbers: Sequence[Number], rule: ColumnRule, earlier: ColumnRule | None
) -> tuple[ColumnRule, Reading | None]:
    """The rule that reads both forms alike, and how. The commoner form gives the unit."""
    if rule.mixes_shares:  # as the study did, which leaves open only what bare numbers are
        bare = _sizes(numbers, "", rule.decimal)
        return rule, "unclear" if rule.unit and (bare <= 1).any() and (bare > 1).any() else None
    if rule.unit not in ("", "%") or rule.magnitudes or all(each.unit != "%" for each in numbers):
        return rule, None
    percent, bare = (_sizes(numbers, unit, rule.decimal) for unit in ("%", ""))
    reading = _reading(percent, bare) if len(percent) and len(bare) else None
    if reading is None or reading == "unclear":
        return rule, reading
    above_one = reading == "shares" and bare.max() > 1
    as_shares = (earlier.small and not earlier.unit) if earlier else above_one or not rule.unit
    if reading == "shares" and as_shares:
        return structs.replace(rule, unit="", mixes_shares=True), reading
    if above_one or (earlier and as_shares):
        return rule, "unclear"
    return structs.replace(rule, unit="%", mixes_shares=reading == "shares"), reading


def _sizes(numbers: Sequence[Number], unit: str, decimal: str) -> Floats:
    """Without zeros, which suit any scale, and without codes such as -99 and 9999."""
    values = np.array([each.values.get(decimal, 0) for each in numbers if each.unit == unit])
    usual = np.isfinite(values) if unit else ~np.isin(values, _CODES)
    return np.sort(np.abs(values[usual & (values != 0)]))


def _reading(percent: Floats, bare: Floats) -> Reading | None:
    if np.mean(bare > max(100, 2 * percent[-1])) > 0.2:  # amounts, with a stray percentage
        return None
    low, high = bare[bare <= 1], bare[bare > 1]
    can_be_shares = 100 * bare[-1] <= max(1.5 * percent[-1], 200 if len(low) > len(high) else 100)
    as_written, as_shares = _likeness(bare, percent), _likeness(100 * bare, percent)
    if can_be_shares and _ODDS * as_shares > as_written:
        # A lone 1 may be 100% as a spreadsheet stores it, or 1% without its sign.
        return "shares" if as_shares > _ODDS * as_written and (bare % 1).any() else "unclear"
    points = np.sort(np.concatenate([percent, high]))
    some_are_shares = len(low) and _likeness(100 * low, points) > _ODDS * _likeness(low, points)
    if some_are_shares and (len(low) > 8 * (np.sum(points <= 2) + 0.5) or points[0] > 10 * low[-1]):
        return "unclear"
    return "percentages" if as_written > 0.01 else None


def _likeness(first: Floats, second: Floats) -> float:
    """Near 1 for sizes that are alike, and near 0 once they are a factor of ten apart."""
    rows, columns = (np.log2(each[:: len(each) // _COMPARED + 1]) for each in (first, second))
    return float(np.exp(-0.5 * np.subtract.outer(rows, columns) ** 2).mean())
