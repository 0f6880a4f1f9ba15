"""The order of labels that form a scale: bands of numbers, months, weekdays, low to high."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_WORD_SCALES = (
    "january february march april may june july august september october november december",
    "monday tuesday wednesday thursday friday saturday sunday",
    "verylow low medium middle moderate high veryhigh",
    "small medium large",
)
_NOTHING = ("none", "never", "no", "zero")
_NO_LEVEL = ("(other)", "(missing)")
_BELOW = r"<|≤|-inf\b|\b(?:under|below|(?:less|fewer|younger)(?: than)?|up to|before)\b"
_ABOVE = r">|≥|\+|\b(?:over|above|(?:more|older)(?: than)?|at least|after)\b"
# A hyphen after a letter or a digit joins, and is no sign.
_NUMBER = re.compile(
    r"((?<![\w%])[-−])?[$€£]?(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:[.,](\d+))?([km]\b)?"
)
_INTERVAL = re.compile(r"[(\[][^,]*,[^,]*[)\]]")
_FACTORS = {"": 1, "k": 1e3, "m": 1e6}
_DAYS = {"min": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 30.4, "year": 365}


class _Band(NamedTuple):
    stem: str  # the letters before its number
    start: float
    side: int  # -1 for all below that, 1 for all above
    further: tuple[float, ...]
    days: float | None  # of its unit, if that is one of time


def natural_order(labels: Sequence[str]) -> list[int] | None:
    """Indexes of the labels from low to high, then of any off the scale. None if there is none."""
    places = _places(tuple(labels))
    return None if places is None else list(places)


@lru_cache(256)  # each document and the figures ask for the same ones
def _places(labels: tuple[str, ...]) -> tuple[int, ...] | None:
    texts = {at: each.casefold().strip() for at, each in enumerate(labels) if each not in _NO_LEVEL}
    first = [at for at, text in texts.items() if text in _NOTHING]
    for scale in (_by_number(texts), *(_by_word(texts, words.split()) for words in _WORD_SCALES)):
        if len(scale) >= max(2, (len(texts) - len(first)) / 2):
            return tuple(dict.fromkeys([*first, *scale, *texts, *range(len(labels))]))
    return None


def _by_word(texts: dict[int, str], words: list[str]) -> list[int]:
    """A word may be cut short, to no fewer than three letters."""
    ranks = {word[:end]: rank for rank, word in enumerate(words) for end in range(3, len(word) + 1)}
    letters = {at: re.sub(r"[\W_]", "", text) for at, text in texts.items()}
    return sorted((at for at in texts if letters[at] in ranks), key=lambda at: ranks[letters[at]])


def _by_number(texts: dict[int, str]) -> list[int]:
    bands = {at: band for at, text in texts.items() if (band := _band(text))}
    if len({band.stem for band in bands.values()}) > 1:
        return []
    timed = all(band.days or not band.start for band in bands.values())

    def key(at: int) -> tuple[float, ...]:
        band = bands[at]
        return band.start * (band.days or 0 if timed else 1), band.side, *band.further

    return sorted(bands, key=key)


def _band(text: str) -> _Band | None:
    if _INTERVAL.fullmatch(text):  # as R's cut writes it, where a comma only separates
        text = text.replace(",", " ")
    if not (found := list(_NUMBER.finditer(text))):
        return None
    values = [
        float(f"{'-' * bool(each[1])}{each[2].replace(',', '')}.{each[3] or 0}") for each in found
    ]
    factors = [_FACTORS[each[4] or ""] for each in found]
    if factors[0] == 1 and values[0] <= values[-1]:  # 10-20k starts at 10k
        factors[0] = factors[-1]
    start, *further = (value * factor for value, factor in zip(values, factors, strict=True))
    head = text[: found[0].start()]
    bounds = head if further else text  # of a range, only what comes first is about its start
    unit = re.search("|".join(_DAYS), text[found[0].end() :])
    return _Band(
        stem=re.sub(rf"{_BELOW}|{_ABOVE}|[\W_]", "", head),
        start=start,
        side=-1 if re.search(_BELOW, bounds) else 1 if re.search(_ABOVE, bounds) else 0,
        further=tuple(further),
        days=_DAYS[unit[0]] if unit else None,
    )
