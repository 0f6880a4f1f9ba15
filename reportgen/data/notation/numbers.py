"""Numbers as people write them: a bound, the number, a magnitude or unit, and a mark.

For example 1.234,5 €, (1,200), 3 kg, <0.5, 90+, €1.2M, 27.5 p and 12*.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.notation.spelling import plain
from reportgen.records.data import ColumnRule

_CURRENCY = (
    r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿¢₱₦₴]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
    r"|Rs\.?|Rp|kr\.?|zł"
)
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_MAGNITUDES = {
    word: 10.0**power
    for power, words in {
        3: "k thousand tsd",
        4: "万",
        5: "lakh",
        6: "m mm mn mln mil mio million millions",
        7: "crore",
        8: "亿 億",
        9: "b bn bln mrd billion billions",
        12: "t tn trillion",
    }.items()
    for word in words.split()
}
_MONEY_ONLY = ("m", "mm", "mil", "b", "t", "tn")  # elsewhere these are metres, bits and tons
_SCALED = re.compile(rf"({_CURRENCY})?(?i:({'|'.join(_MAGNITUDES)})\.?)? ?({_CURRENCY})?")
_UNIT = rf"[%‰]|(?:(?:°|[^\W\d_])(?:[^\W\d_]|[/°. ]){{0,11}}?[23]?)??(?:{_CURRENCY})?"
_NUMBER = re.compile(
    r"(?:(?P<bound>[<>]=?|=[<>]|[≤≥⩽⩾≦≧]|(?i:(?:less|more|greater) than|under|over|below|above"
    r"|up to|at least|at most))|[~≈]|(?i:ca\.?|approx\.?|about))?"
    rf"(?P<lead>[-+( ]*)(?P<prefix>{_CURRENCY})?(?P<sign>[-+( ]*)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<plus> ?\+)?(?P<close>[-) ]*?)(?P<suffix>{_UNIT})(?P<end>[-) ]*?)"
    r"(?P<onward>\+| (?i:(?:or|and) (?:more|less|fewer|over|under|above|below|older|up)))?"
    r"(?P<flag> (?:[bd]?[epu]{1,2}|[abfrzEPR]))?(?: ?(?:[*†‡§]|\[\w{1,3}\]|\([a-zA-Z]{1,2}\)))*"
)
# Footnotes, which Unicode's plain form would turn into digits and units. 10³ is no number here.
_RAISED = re.compile(r"(?<=\d)[⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉᵖʳ]+⁾?")
DIGITS = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?"),
}
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) ?-|- ?({_CURRENCY})")
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_TYPOGRAPHY = str.maketrans("−–’", "--'")
_GROUPING = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_LONGEST = 80

OTHER_MARK = {".": ",", ",": "."}


class Number(NamedTuple):
    """A cell's value under each decimal mark that it can have, and what stands beside it."""

    values: dict[str, float]
    unit: str
    bound: bool = False
    flag: str = ""  # last letters that may be a statistician's flag, or else belong to the unit

    @property
    def ambiguous(self) -> bool:
        return len(set(self.values.values())) > 1


def read_number(cell: str) -> Number | None:
    text = plain(cell if cell.isascii() else _RAISED.sub(_footnote, cell))
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    match = _NUMBER.fullmatch(text)
    if not match:
        zero = _ACCOUNTING_ZERO.fullmatch(text)
        return Number({".": 0.0, ",": 0.0}, zero[1] or zero[2]) if zero else None
    bound, lead, prefix, inner, digits, exponent, plus, close, suffix, end, onward, flag = (
        match.groups("")
    )
    sign = _SIGNS.get((lead + inner + close + end).replace(" ", ""))
    values = {
        mark: sign * float(digits.translate(_GROUPING[mark]) + exponent)
        for mark, pattern in DIGITS.items()
        if sign and pattern.fullmatch(digits)
    }
    unit = prefix + suffix.strip()
    return Number(values, unit, bool(bound or plus or onward), flag.strip()) if values else None


def _footnote(raised: re.Match[str]) -> str:
    return "^" if re.search(r"(?<![\d.,])10$", raised.string[: raised.start()]) else "*"


def is_currency(unit: str) -> bool:
    return re.fullmatch(_CURRENCY, unit) is not None


@lru_cache(1024)
def split_unit(unit: str) -> tuple[str, float]:
    """What is counted and in what multiples: €M gives ("€", 1e6), and years ("year", 1)."""
    if match := _SCALED.fullmatch(unit):
        before, magnitude, after = match.groups("")
        currency = before or after
        if currency or magnitude not in _MONEY_ONLY:
            return _SAME_CURRENCY.get(currency, currency), _MAGNITUDES.get(magnitude.lower(), 1)
    return (unit.removesuffix("s") if len(unit) > 2 else unit), 1


def factor_for(number: Number, rule: ColumnRule) -> float:
    """What brings the number into the column's unit, or NaN if nothing does for certain."""
    if number.unit == "%" != rule.unit and rule.mixes_shares:
        return 0.01
    if number.unit + number.flag in ("", rule.unit):
        return 1
    (own, factor), (base, usual) = split_unit(number.unit), split_unit(rule.unit)
    if own != base and (own or factor == 1):
        return np.nan
    return factor / usual if factor == usual or rule.magnitudes or is_currency(base) else np.nan


def marks_proved(numbers: Iterable[Number]) -> Counter[str]:
    """How many of the numbers can only have each decimal mark."""
    return Counter(next(iter(each.values)) for each in numbers if len(each.values) == 1)


def read_plain_numbers(cells: Sequence[str]) -> Floats:
    return np.array(pd.to_numeric(np.array(cells, dtype=object), errors="coerce"), dtype=float)


def numbers_if_all(labels: Sequence[str]) -> list[Any]:
    """The labels as numbers, if each is a different plain one, and otherwise as they are."""
    numbers = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce")
    is_numbers = numbers[np.isfinite(numbers)].nunique() == len(labels)
    return numbers.tolist() if is_numbers else list(labels)


def read_numbers(cells: Sequence[str], rule: ColumnRule) -> tuple[Floats, list[int]]:
    """Each cell's value under the rule, or NaN, and which of the cells are bounds."""
    # Most cells are an optional minus and digits beside the unit, which one pattern can tell.
    unit, grouping = re.escape(rule.unit), _GROUPING[rule.decimal]
    digits = rf"(-?(?=[.,]?\d)(?:{DIGITS[rule.decimal].pattern}))"
    usual = re.compile(rf" *(?:{unit})?{digits} *(?:{unit})? *", re.ASCII)
    values = read_plain_numbers(cells) if rule.decimal == "." else np.full(len(cells), np.nan)
    if rule.formatted or rule.decimal == ",":
        unread = np.flatnonzero(np.isnan(values))
        matches = (usual.fullmatch(cells[index]) for index in unread.tolist())
        values[unread] = [float(m[1].translate(grouping)) if m else np.nan for m in matches]
    bounds = []
    for index in np.flatnonzero(np.isnan(values)).tolist():
        if number := read_number(cells[index]):
            other = number.values.get(OTHER_MARK[rule.decimal]) if rule.both_marks else None
            value = number.values.get(rule.decimal, np.nan if other is None else other)
            factor = factor_for(number, rule)
            # 4.1 times a million is not quite 4,100,000.
            values[index] = value if factor == 1 else float(f"{value * factor:.15g}")
            bounds += [index] * number.bound
    if rule.unit == "%" and rule.mixes_shares:
        small = np.flatnonzero(abs(values) <= 1).tolist()
        shares = [at for at in small if "%" not in plain(cells[at])]
        values[shares] = [float(f"{100 * share:.15g}") for share in values[shares]]
    return values, bounds
