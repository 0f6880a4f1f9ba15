"""Counts, lists and users' text, as every layer words them."""

import re
from collections.abc import Iterable

# These act on a terminal, break XML, or reverse the text around them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listed(items: Iterable[str], limit: int = 5, word: str = "and") -> str:
    """Gives "a, b and c", or past the limit "a, b and 7 more". 0 is no limit."""
    parts = list(items)
    if limit and len(parts) > limit + 1:
        parts[limit:] = [f"{len(parts) - limit:,} more"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(text: str) -> str:
    """Someone's text, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str, spell: bool = False) -> str:
    """One line, in which a control character is a space, or is spelled out."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1] if spell else " ", text)


def term_set_name(degree: int, splines: bool) -> str:
    return f"degree {degree}{' with splines' * splines}"
