"""Number formats. They give plain ASCII, which any terminal can print."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import TypeGuard

from reportgen.records.batch import ModelSummary
from reportgen.records.results import Model
from reportgen.text import listed

UNDEFINED = "n/a"

# Powers of ten that are written out in full; the rest take an exponent.
_POSITIONAL = range(-4, 7)
_WRITTEN_OUT = range(-4, 12)  # on a page, which has more room than a terminal
_LARGE_UNITS = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


def _defined(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def _exponent(value: float, digits: int) -> int:
    """The power of ten of the leading digit, after rounding."""
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def _scientific(value: float, digits: int) -> str:
    return f"{value:.{digits - 1}e}".partition("e")[0] + f"e{_exponent(value, digits)}"


def _without_zeros(text: str) -> str:
    mantissa, e, exponent = text.partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def true_minus(text: str) -> str:
    """A formatted number for a page or a figure, which need not keep to ASCII."""
    return text.replace("-", "−")


def fixed(value: float | None, decimals: int) -> str:
    if not _defined(value):
        return UNDEFINED
    return f"{value:z,.{decimals}f}"


def number(value: float | None, digits: int = 4) -> str:
    """At least `digits` significant digits, or fewer where they give the value exactly."""
    if not _defined(value):
        return UNDEFINED
    if value == 0:
        return "0"
    exponent = _exponent(value, digits)
    if exponent in _POSITIONAL or 0 < exponent < digits:
        text = fixed(value, max(0, digits - 1 - exponent))
    else:
        text = _scientific(value, digits)
    exact = math.isclose(float(text.replace(",", "")), value, rel_tol=1e-14)
    return _without_zeros(text) if exact else text


def written(value: float | None, digits: int = 4) -> str:
    """As `number`, but millions and billions are rounded and written out, to read beside others."""
    if _defined(value) and 6 <= (exponent := _exponent(value, digits)) < _WRITTEN_OUT.stop:
        whole = exponent < 7 and value == round(value)
        if digits <= exponent and not whole:
            return fixed(round(value, digits - 1 - exponent), 0)
    return number(value, digits)


def rough(value: float, digits: int = 3) -> str:
    """Only the leading digits, even of a large whole number."""
    return written(float(f"{value:.{digits - 1}e}"), digits)


def rounded_as(value: float, largest: float) -> float:
    """To the place of the fourth digit of the largest in its column."""
    return round(value, 3 - _exponent(largest, 4))


def literal(value: float, digits: int = 6) -> str:
    """A number to paste into Python or R."""
    return f"{value:z.{digits}g}"


def literal_ratio(share: float, digits: int = 4) -> str:
    """A share from 0 to 1, with that many digits also of what it lacks to 1."""
    nines = -1 - _exponent(1 - share, digits) if 0.9 < share < 1 else 0
    return literal(share, min(17, digits + nines))


def penalty(model: Model | ModelSummary) -> list[str]:
    parts = [] if model.alpha is None else [f"alpha {literal(model.alpha, 4)}"]
    parts += [] if model.l1_ratio is None else [f"l1_ratio {literal_ratio(model.l1_ratio)}"]
    parts += [] if model.gamma is None else [f"gamma {model.gamma:g}"]
    return [*parts, f"components: {model.components}"] if model.components else parts


def count(value: int) -> str:
    return f"{value:,}"


def moment(days: float) -> str:
    """Days since 1970 as a date, with the time of day if it has one."""
    at = datetime(1970, 1, 1) + timedelta(minutes=round(days * 1440))
    return at.isoformat(" ", "minutes").removesuffix(" 00:00")


def row_numbers(rows: Collection[int]) -> str:
    return f"row{'s' * (len(rows) > 1)} {listed(map(str, rows), 10)} (counting from 0)"


def percent(share: float | None) -> str:
    """A share as a percentage, which rounding never makes a false 0% or 100%."""
    if not _defined(share):
        return UNDEFINED
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    if abs(share) >= 100:
        return number(100 * share, 2) + "%"
    near_an_end = 0 < abs(share) < 0.095 or 0.99 < share < 1
    return _without_zeros(fixed(100 * share, 1 if near_an_end else 0)) + "%"


def per_hundred(share: float) -> str:
    """A whole number, which rounding never makes a false 0 or 100."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1" if share < 0.5 else "over 99"
    return count(round(100 * share))


def r_squared(value: float | None) -> str:
    """Three decimals, never a false 1. A model far worse than the mean gets fewer."""
    if not _defined(value):
        return UNDEFINED
    if 0.999 < value < 1:
        return ">0.999"
    return fixed(value, 3) if value > -10 else number(value, 3)


def hundredths(value: float | None) -> str:
    """Two decimals, never a false 1."""
    return ">0.99" if _defined(value) and 0.99 < value < 1 else fixed(value, 2)


def factor(value: float | None) -> str:
    """An odds or rate ratio, with two digits of its distance from 1."""
    if not _defined(value):
        return UNDEFINED
    return number(value, min(8, digits_to_tell_apart([value, 1], 3)))


def exponential(value: float) -> float | None:
    """None where a float cannot hold it."""
    return math.exp(value) if abs(value) < 700 else None


def correlation(value: float) -> str:
    """Two decimals, or as many more as show that it falls short of ±1."""
    texts = (fixed(value, decimals) for decimals in range(2, 7))
    return next((text for text in texts if abs(float(text)) < 1), fixed(value, 2))


def digits_to_tell_apart(values: Sequence[float], least: int = 4) -> int:
    """Enough digits to show the spread of values that share a large offset."""
    spread = max(values) - min(values)
    size = max(map(abs, values))
    if not 0 < spread < size:
        return least
    shared = _exponent(size, 1) - _exponent(spread, 1)
    return min(15, max(least, shared + 2))


def column(values: Sequence[float | None], digits: int = 4) -> list[str]:
    """The numbers of a table column, with the same decimals where their sizes are alike."""
    exponents = [_exponent(value, digits) for value in values if _defined(value) and value]
    low, high = min(exponents, default=0), max(exponents, default=0)
    if low not in _WRITTEN_OUT or high not in _WRITTEN_OUT:
        # One form for the whole column, unless an extreme stands far from the rest.
        form = _scientific if high - low <= 4 else written
        return [
            form(value, digits) if _defined(value) and value else number(value) for value in values
        ]
    if high - low > 2 or high >= 6:
        return [written(value, digits) for value in values]
    whole = all(value == round(value) for value in values if _defined(value))
    decimals = 0 if whole else max(0, digits - 1 - low - (high - low) // 2)
    return ["0" if value == 0 else fixed(value, decimals) for value in values]


def ticks(values: Sequence[float]) -> list[str]:
    """Short labels for the round numbers on an axis."""
    largest = max(map(abs, values), default=0)
    if 1e4 <= largest < 1e12:
        size, suffix = next(unit for unit in _LARGE_UNITS if largest >= unit[0])
        return [number(value / size, 12) + suffix if value else "0" for value in values]
    if largest >= 1e12 or largest < 1e-3:
        parts = (f"{value:.11e}".partition("e") for value in values)
        return [f"{_without_zeros(m)}e{int(power)}" if float(m) else "0" for m, _, power in parts]
    decimals = 12 - len(str(int(largest)))
    # With no comma, since they may be years.
    return [_without_zeros(f"{float(f'{value:.12g}'):z.{decimals}f}") for value in values]
