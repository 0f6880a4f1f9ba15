"""Dates that a program has written as a count of days or milliseconds."""

import re
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.notation.spelling import words_of

_DATE_NAME = r"(.* )?(date|datetime|datum|fecha|timestamp)( .*)?|day"


class Serial(NamedTuple):
    per_day: int
    at_1970: int
    low: float  # with `high`, the span in which no other usual count of days lies
    high: float
    names: str

    def days(self, numbers: Floats) -> Floats:
        return (numbers - self.at_1970) / self.per_day


# By the name that stands for each in `ColumnRule.date_formats`.
SERIALS = {
    "spreadsheet days": Serial(1, 25_569, 30_000, 55_000, _DATE_NAME),
    "Unix milliseconds": Serial(86_400_000, 0, 1e11, 2.6e12, rf"{_DATE_NAME}|.* at|time|index"),
}


def serial_format(name: str, numbers: Floats) -> str | None:
    """Only the name tells such a column from any other of large numbers."""
    for format, serial in SERIALS.items():
        # The first number spares most columns the slower tests.
        if numbers[0] < serial.low or not re.fullmatch(serial.names, words_of(name)):
            continue
        if serial.low <= np.fmin.reduce(numbers) and np.fmax.reduce(numbers) <= serial.high:
            return format
    return None
