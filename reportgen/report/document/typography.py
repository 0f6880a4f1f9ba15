"""Numbers and names as HTML. Templates use these."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup, escape

from reportgen.report import names, numbers
from reportgen.text import listed, printable

LONGEST_NAME = 27  # ems
_EXPONENT = re.compile(r"(?<=\d)e(−?\d+)")


def typeset(text: str) -> Markup:
    """A formatted number with a true minus sign, and a power of ten for its exponent."""
    if text == numbers.UNDEFINED:
        return Markup("–")
    html = numbers.true_minus(text).replace("<", "&lt;").replace(">", "&gt;")
    return Markup(_EXPONENT.sub("\u00a0×\u00a010<sup>\\1</sup>", html) if "e" in html else html)


def short_names(columns: Iterable[str]) -> dict[str, str]:
    """Long names shortened together, so that each stays distinct wherever it is mentioned."""
    long = [text for text in columns if names.width(text) > LONGEST_NAME]
    return dict(zip(long, names.shorten(long, LONGEST_NAME), strict=True))


def name(text: str) -> Markup:
    """A column's name in a sentence. A short one is never split between lines."""
    short = names.clip(printable(text), LONGEST_NAME + 1)
    kind = "whole" if names.width(short) < 10 else "name"
    return Markup('<i class="{}">{}</i>').format(kind, short)


def message(text: str) -> Markup:
    """A finding's sentences, with our own commands and options set as code."""
    html = str(escape(printable(text)))
    html = re.sub(r"`((?:reportgen |--)[^`]*)`", r"<code>\1</code>", html)
    return Markup(re.sub(r"(?<= )--[a-z][a-z0-9-]+", r"<code>\g<0></code>", html))


def opening(text: str, letters: int) -> str:
    """As many whole sentences as fit in this many letters, or failing that the first words."""
    if len(text) <= letters:
        return text
    sentences, stop, _ = text[: letters + 1].rpartition(". ")
    return sentences + "." if stop else text[:letters].rsplit(" ", 1)[0] + "…"


def full_stop(text: str) -> str:
    """The text as the end of a sentence. It may have its own stop already, or an ellipsis."""
    text = re.sub(r"\.{3}$", "…", text)
    return text if text.endswith((".", "…")) else f"{text}."


def top(items: Sequence[Any], limit: int) -> Sequence[Any]:
    """The first items, or all of them if only one or two would be left out."""
    return items if len(items) <= limit + 2 else items[:limit]


def listed_html(items: Iterable[str], limit: int = 0, word: str = "and") -> Markup:
    return Markup(listed(map(escape, items), limit, word))


def product(term: str, inputs: Iterable[str]) -> Markup:
    """A term in an equation, with raised powers, unless an input's own name has ^ or * in it."""
    if any("^" in each or "*" in each for each in inputs):
        return name(term)
    factors = (factor.partition("^") for factor in term.split("*"))
    return Markup("\u00a0·\u00a0").join(
        name(base) + (Markup("<sup>{}</sup>").format(power) if power else "")
        for base, _, power in factors
    )


def css_string(text: str) -> Markup:
    return Markup('"' + re.sub(r"[^\w ]", lambda found: f"\\{ord(found[0]):06x} ", text) + '"')
