"""Users' names, made to fit: estimated widths, and shortening that keeps names apart."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from reportgen.text import printable

_BRACKETED = re.compile(r"(?<=[^=*\s])(\s*\([^()]{3,}\))+")
_BEFORE_BOUND = re.compile(r"(?<=\S)=(?=[<>]=? ?[-$€£]?\d)")
# A spline's term, in words that keep its column's name when it is cut short.
_HINGES = {
    re.compile(r"max\(log\((.+)/([\d.e+-]+)\), 0\)"): r"\1, over \2",
    re.compile(r"max\(log\(([\d.e+-]+)/(.+)\), 0\)"): r"\2, under \1",
    re.compile(r"max\(([\d.e+-]+) - (.+), 0\)"): r"\2, under \1",
    re.compile(r"max\((.+) - ([\d.e+-]+), 0\)"): r"\1, over \2",
    re.compile(r"max\((.+) \+ ([\d.e+-]+), 0\)"): r"\1, over -\2",
}


@cache
def _letter_width(letter: str) -> float:
    if letter in " .,:;'|!()[]/-fijlrtI":
        return 0.3
    if letter in "MW%@…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter.isupper() or letter in "mw&":
        return 0.72
    return 0.5 if letter.isascii() and letter not in "=<>+" else 0.62


def width(text: str) -> float:
    """About how wide the text is in the report's typeface, in ems."""
    return sum(map(_letter_width, text))


def _head(text: str, room: float) -> str:
    for end, letter in enumerate(text):
        room -= _letter_width(letter)
        if room < 0:
            return text[:end]
    return text


def clip(text: str, room: float) -> str:
    """The text in about `room` ems, if need be without what it has in brackets, or its middle."""
    text = _BEFORE_BOUND.sub(" = ", text)  # or age=<18 would read as "at most 18"
    hinges = (
        found.expand(words) for form, words in _HINGES.items() if (found := form.fullmatch(text))
    )
    for version in (text, next(hinges, None) or _BRACKETED.sub("…", text)):
        if _head(version, room) == version:
            return version
    text = version
    head = _head(text, 0.55 * (room - 1))
    tail = _head(text[::-1], room - 1 - width(head))[::-1]
    return f"{head.rstrip()}…{tail.lstrip()}"


def _shared_start(names: list[str]) -> int:
    places = zip(*names, strict=False)
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, places))


def shorten(names: Iterable[str], room: float) -> list[str]:
    """The names in about `room` ems each. Names that differed still differ."""
    given = list(names)
    alike = defaultdict(list)
    for name in dict.fromkeys(given):
        alike[clip(printable(name), room)].append(name)
    short: dict[str, str] = {}
    used = set()
    for clipped, group in alike.items():
        shared = _shared_start(group)
        for name in group:
            label = clipped
            if len(group) > 1 and width(name) > room:
                start = _head(name[:shared], room / 3)
                rest = name[max(len(start), shared - 3) :]
                label = printable(f"{start}…{_head(rest, room - 2 - width(start))}")
                label += "" if label.endswith(rest) else "…"
            while label in used:
                label += "′"
            short[name] = label
            used.add(label)
    return [short[name] for name in given]
