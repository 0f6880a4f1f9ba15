"""Dates that a program has written as a count of days or milliseconds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.notation.spelling import words_of

# Neither sales_to_date nor date_count is a date.
_DATE_NAME = (
    r"(?!.*\b(to|at|on|by|per|since) date)(.* )?(date|datetime|datum|timestamp)"
    r"( (of .*|\w+ed|time|start|end|utc|ms|\d+))?|fecha( .*)?"
)


class Serial(NamedTuple):
    per_day: int
    at_1970: int
    low: float  # with `high`, the span in which no other usual count of days lies
    high: float
    names: str

    def spans(self, numbers: Floats) -> bool:
        return bool(self.low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) <= self.high)

    def days(self, numbers: Floats) -> Floats:
        """NaN far outside the span, as for 0 or 20240131."""
        near = (self.low / 10 <= numbers) & (numbers <= 2 * self.high)
        return np.where(near, (numbers - self.at_1970) / self.per_day, np.nan)


# By the name that stands for each in `ColumnRule.date_formats`.
SERIALS = {
    "spreadsheet days": Serial(1, 25_569, 30_000, 55_000, _DATE_NAME),
    "Unix milliseconds": Serial(86_400_000, 0, 1e11, 2.6e12, rf"{_DATE_NAME}|.*ed at|time|index"),
}


def serial_format(name: str, numbers: Floats) -> str | None:
    """Only the name tells such a column from any other of large numbers."""
    for format, serial in SERIALS.items():
        # The first number spares most columns the slower tests.
        if numbers[0] < serial.low or not re.fullmatch(serial.names, words_of(name)):
            continue
        if serial.spans(numbers):
            return format
    return None


def serial_format_of_dates(numbers: Floats, earlier: Sequence[str]) -> str | None:
    """For a column that is known to hold dates, and had the formats `earlier` in a study."""
    for format, serial in SERIALS.items():
        fits = 2 * np.isfinite(serial.days(numbers)).sum() > np.isfinite(numbers).sum()
        if fits and (format in earlier or serial.spans(numbers)):
            return format
    return None
