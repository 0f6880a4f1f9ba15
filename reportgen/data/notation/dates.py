"""Dates as people write them, read as days since 1970-01-01."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.notation.numbers import read_plain_numbers
from reportgen.data.notation.serial_dates import SERIALS

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember|t)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# German, French, Spanish, Italian, Portuguese, Dutch and Scandinavian.
_OTHER_NAMES = {
    "Jan": "januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "Feb": "februar février févr fév febrero febbraio fevereiro fev februari",
    "Mar": "märz mär mrz mars marzo março maart mrt marts",
    "Apr": "avril avr abril abr aprile",
    "May": "mai mayo maggio mag maio mei maj",
    "Jun": "juni juin junio giugno giu junho",
    "Jul": "juli juillet juil julio luglio lug julho",
    "Aug": "août agosto ago augustus augusti",
    "Sep": "septembre septiembre settembre set setembro",
    "Oct": "oktober okt octobre octubre ottobre ott outubro out",
    "Nov": "novembre noviembre novembro",
    "Dec": "dezember dez décembre déc diciembre dic dicembre dezembro desember des",
}
_IN_ENGLISH = {name: month for month, names in _OTHER_NAMES.items() for name in names.split()}
_WORD = re.compile(r"[^\W\d_]{3,}")
_YEAR = r"(\d{4}|\d\d)"
# %q stands for a quarter, and a number in braces for a field whose meaning is in `_ORDERS`.
_DATES = [
    (re.compile(pattern, re.IGNORECASE | re.ASCII), fields)
    for pattern, fields in [
        (r"(\d{4})(?:[-/.年년] ?)(\d\d?)(?:[-/.月월] ?)(\d\d?)[.日일]?", "Y %m %d"),
        (r"((?:19|20)\d\d)(0[1-9]|1[012])(0[1-9]|[12]\d|3[01])", "Y %m %d"),
        (r"([12]\d{3})[-/M](0[1-9]|1[012])", "Y %m"),
        (r"([12]\d{3})M([1-9])", "Y %m"),
        (r"([12]\d{3})[- ]?Q([1-4])", "Y %q"),
        (r"((?:19|20)\d\d)[- ]?W(\d\d?)", "%G %V"),
        (r"((?:19|20)\d\d)-?W(\d\d)-?([1-7])", "%G %V %u"),
        (r"Q([1-4])[-/ ]([12]\d{3})", "%q Y"),
        (r"(0?[1-9]|1[012])[-/]([12]\d{3})", "%m Y"),
        (r"([12]\d{3})(\d\d)(\d\d)(?=T)T(\d\d)(\d\d)(\d\d)", "Y %m %d %H %M %S"),
        (r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})", "{0} {1} Y"),
        (r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d)", "{2} {3} {4}"),
        (rf"(\d\d?)[-/ ]({_MONTH})[-/ ](\d\d)", "{5} B {4}"),
        (rf"(\d\d?)\.?[-/ ]?({_MONTH})[.,]?[-/ ]?{_YEAR}", "%d B Y"),
        (rf"({_MONTH})\.?[- ](\d\d?),?[- ]{_YEAR}", "B %d Y"),
        (rf"({_MONTH})\.?[-/ ](\d{{4}})", "B Y"),
        (rf"({_MONTH})-(\d\d)", "B {6}"),
        (rf"(\d{{4}})[-/ ]({_MONTH})[-/ ](\d\d?)", "Y B %d"),
    ]
]
_WEEKDAY = re.compile(r"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)(,? )", re.IGNORECASE)
_TIME = re.compile(
    r"(,? |[T:])\d\d?:\d\d(:\d\d)?(\.\d+)?(?:( ?)([AP]M))?"
    r"(?:( ?)(Z|[-+]\d\d(?::?\d\d)?)|( GMT[-+][\d:]+| UTC| [A-Z]{2,3}T))?$",
    re.IGNORECASE,
)
_FILLERS = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b(?: of\b)?| (?:at|de)(?= )| (?= )", re.IGNORECASE
)
_YEAR_AFTER_TIME = re.compile(r"( \d\d?:\d\d\b.*)( \d{4})$")
_ORDERS = {
    "dmy": ("%d", "%m", "%d", "%m", "%y", "%d", "%y"),
    "mdy": ("%m", "%d", "%m", "%d", "%y", "%d", "%d"),
    "ymd": ("?", "?", "%y", "%m", "%d", "%y", "%y"),
}
SEASON = "season"  # the format of 2012-13 and 2012/2013, which count as the first year's start
_SEASON = re.compile(r"\s*([12]\d{3}) ?[-/–] ?(?:[12]\d)?(\d\d)\s*", re.ASCII)
_DAYS_AS_YEARS = 25 * 365  # days of the month that are taken for years spread at least this far
_MAX_FORMATS = 8
_FIRST_SHORT_YEAR = 1940  # two digits stand for a year from this one to 2039
_CENTURY = 36_525  # days, across the year 2000


def _simplified(cell: str) -> str:
    """In English, without the "rd" of March 3rd, and with the year of ctime before the time."""
    cell = _FILLERS.sub("", cell.strip())
    if re.search(r"\d\D+\d\d|\b(19|20)\d\d", cell):  # Set-12 is rather a label
        cell = _WORD.sub(lambda word: _IN_ENGLISH.get(word[0].lower(), word[0]), cell)
    return _YEAR_AFTER_TIME.sub(r"\2\1", cell) if ":" in cell else cell


def date_pattern(cell: str) -> str | None:
    """The strptime format that the cell is written in, with the order of its fields left open."""
    if not (6 <= len(cell) <= 60 and any(map(str.isdigit, cell))):
        return None
    cell, before, after = _simplified(cell), "", ""
    if weekday := _WEEKDAY.match(cell):
        before = ("%a" if len(weekday[1]) == 3 else "%A") + weekday[2]
        cell = cell[weekday.end() :]
    if time := _TIME.search(cell):
        lead, seconds, fraction, gap, half, zone_gap, zone, zone_name = time.groups("")
        after = lead + ("%I:%M" if half else "%H:%M") + (seconds and ":%S") + (fraction and ".%f")
        after += (half and gap + "%p") + (zone and zone_gap + "%z") + zone_name
        cell = cell[: time.start()]
    for pattern, fields in _DATES:
        if match := pattern.fullmatch(cell):
            for group, field in reversed(list(enumerate(fields.split(), 1))):
                short = len(match[group]) <= 3
                sized = {"Y": "%y" if short else "%Y", "B": "%b" if short else "%B"}
                if match[group].lower() == "sept":
                    sized["B"] = "%bt"
                cell = (
                    cell[: match.start(group)] + sized.get(field, field) + cell[match.end(group) :]
                )
            return before + cell + after
    return None


def days_since_1970(moments: pd.Series) -> Floats:
    """Moments without a time zone count as UTC, so that no machine's zone changes a study."""
    if moments.dt.tz is not None:
        moments = moments.dt.tz_convert(None)
    return (moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def read_dates(cells: Sequence[str], formats: Sequence[str]) -> Floats:
    """Each cell's day under the first format that fits it, or NaN."""
    days = _parsed([cell.strip() for cell in cells], formats)
    left = np.flatnonzero(np.isnan(days)).tolist()
    again = {at: new for at in left if (new := _simplified(cells[at])) != cells[at].strip()}
    if again:
        days[list(again)] = _parsed(list(again.values()), formats)
    return days


def _parsed(cells: list[str], formats: Sequence[str]) -> Floats:
    texts = pd.Series(cells, dtype=object)
    days = np.full(len(texts), np.nan)
    for format in formats:
        # pandas reads "now" and "today" under any format.
        left = np.isnan(days) & ~texts.isin(["now", "today"]).to_numpy()
        some = texts[left]
        if format in SERIALS:
            days[left] = SERIALS[format].days(read_plain_numbers(some.tolist()))
            continue
        if format == SEASON:
            some, format = some.map(_season_start), "%Y"
        elif "%G" in format:
            some, format = (some, format) if "%u" in format else (some + " 1", format + " %u")
        elif "%y" not in format.lower():
            some, format = some + " 2000", format + " %Y"  # a leap year, which has every day
        elif "%q" in format:
            some = some.str.replace(r"(?<=[Qq])[1-4]", _first_month, regex=True)
        moments = pd.to_datetime(some, format=format.replace("%q", "%m"), errors="coerce", utc=True)
        # strptime's own two-digit years run from 1969 to 2068.
        too_late = ("%y" in format) & (moments.dt.year >= _FIRST_SHORT_YEAR + 100).to_numpy()
        days[left] = days_since_1970(moments) - _CENTURY * too_late
    return days


def _first_month(quarter: re.Match[str]) -> str:
    return str(3 * int(quarter[0]) - 2)


def _season_start(cell: str) -> str:
    match = _SEASON.fullmatch(cell)
    return match[1] if match and (int(match[1]) + 1) % 100 == int(match[2]) else ""


def are_seasons(cells: Sequence[str]) -> bool:
    """2010-11 may be a month, but not where the second number always follows the year."""
    return sum(map(bool, map(_season_start, cells))) > max(0.85 * len(cells), 1)


def are_numbered_labels(cells: Sequence[str]) -> bool:
    """Set 2020 and Set 2021 are no Italian Septembers unless other months stand beside them."""
    words = {word.lower() for cell in cells for word in _WORD.findall(cell)}
    has_day = any(re.match(r"\s*\d\d?\D+\d{4}", cell) for cell in cells)
    return len(words) == 1 and words <= _IN_ENGLISH.keys() and not has_day


def numeric_layouts(formats: Sequence[str]) -> set[str]:
    """The parts such as %d/%m/%Y, without any weekday or time."""
    return set(re.findall(r"%[dmy]\W+%[dm]\W+%[dyY]", " ".join(formats)))


def find_formats(cells: Sequence[str], order: str) -> tuple[tuple[str, ...], Floats]:
    """The formats that the cells are written in under one order, and the days that they give."""
    formats: list[str] = []
    days = np.full(len(cells), np.nan)
    while len(formats) < _MAX_FORMATS:
        left = np.flatnonzero(np.isnan(days)).tolist()
        patterns = (date_pattern(cells[at].strip()) for at in left[:: len(left) // 2000 + 1])
        found = (pattern.format(*_ORDERS[order]) for pattern in patterns if pattern)
        format = next((each for each in found if each not in formats), None)
        if format is None:
            break
        formats.append(format)
        days[left] = read_dates([cells[at] for at in left], [format])
    return tuple(formats), days


def compact_dates(numbers: Floats) -> set[int]:
    """The columns whose first numbers all read as dates, as 20240131 does, or are 0 for none."""
    first = numbers[:200]
    outside = ((first < 19000101) & (first != 0)) | (first > 20991231)
    return {
        at
        for at in np.flatnonzero(~outside.any(axis=0) & (first > 0).any(axis=0)).tolist()
        if all(date_pattern(f"{each:.10g}") for each in first[:, at].tolist() if each > 0)
    }


def readings(cells: Sequence[str]) -> dict[str, tuple[tuple[str, ...], Floats]]:
    """The formats and days under each order, or under "" alone if the order makes no difference."""
    first = find_formats(cells, "dmy")
    if not any(re.search(r"%d\W+%m|%y", format) for format in first[0]):
        return {"": first}
    return {order: first if order == "dmy" else find_formats(cells, order) for order in _ORDERS}


def is_far_fetched(formats: Sequence[str], days: Floats, usual: Floats) -> bool:
    """Whether a rare reading, year first or without a year, can be dismissed beside the usual one.

    The days are those of the distinct cells, in the order in which they first appear.
    """
    days, usual = (each[~np.isnan(each)] for each in (days, usual))
    if any(re.fullmatch(r"%[bB]t?-%d", format) for format in formats):
        return _in_order(usual) or not (_in_order(days) or np.ptp(usual) > _DAYS_AS_YEARS)
    if not (year_first := [format for format in formats if re.search(r"%y\W+%[mbB]", format)]):
        return False
    jumps = np.abs(np.diff(days)).sum() > 1.5 * np.abs(np.diff(usual)).sum()
    unbroken = "-" not in year_first[0] and _in_order(usual)
    return "%m" not in year_first[0] or bool(jumps and (np.ptp(days) > _DAYS_AS_YEARS or unbroken))


def is_swapped_monthly(days: Floats) -> bool:
    """Whether these are the firsts of months, read as the first days of several Januaries."""
    dates = _calendar(days)
    early_january = (dates.month == 1).all() and dates.day.max() <= 12
    return bool(early_january and dates.day.nunique() >= 4 and dates.year.nunique() > 1)


def has_doubtful_century(days: Floats) -> bool:
    """Of two-digit years. 55 is 1955 beside 81, but beside 35 both may be past or future."""
    years = _calendar(days).year
    return bool(
        (years < 1969).any() and (years.max() >= 2030 or not years.isin(range(1969, 2000)).any())
    )


def _calendar(days: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex((days[~np.isnan(days)] * 86_400).astype("datetime64[s]"))


def _in_order(days: Floats) -> bool:
    return bool((np.diff(days) >= 0).all() or (np.diff(days) <= 0).all())
