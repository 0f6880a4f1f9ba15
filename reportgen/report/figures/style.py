"""The figures' typeface and matplotlib settings, in force only while they are drawn."""

import threading
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

INK = "#222222"
MUTED = "#666666"
FAINT = "#c9ced4"
SLATE = "#4a6580"
PALE = "#dde4eb"
FONT_SIZE = 8.5

_TYPEFACE = "STIXGeneral"
_PREFERRED_FALLBACKS = ("DejaVu Serif", "DejaVu Sans", "Noto Serif", "Noto Sans")

_TICKS = {
    "color": MUTED, "labelcolor": INK, "labelsize": 8,
    "major.pad": 2, "major.size": 2, "major.width": 0.5,
}  # fmt: skip
_SETTINGS: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.parse_math": False,  # a name such as $a$ is text
    "axes.edgecolor": MUTED,
    "axes.facecolor": "none",
    "axes.labelcolor": INK,
    "axes.linewidth": 0.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlepad": 5,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    **{f"{side}tick.{key}": value for side in "xy" for key, value in _TICKS.items()},
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.7,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.3,
    "legend.frameon": False,
    "legend.handlelength": 1.9,
    "legend.handletextpad": 0.45,
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "pdf.fonttype": 42,  # TrueType, since journals refuse Type 3
    "pdf.compression": 0,  # the report compresses them once, when they are placed
}

# matplotlib's settings belong to the process, so threads take turns with them.
_lock = threading.RLock()


@contextmanager
def house_style(text: str = "") -> Iterator[None]:
    """Apply the style, with whatever further fonts `text` needs, over the caller's own."""
    with _lock, warnings.catch_warnings():
        # Where the system has no font for a letter, the figure shows a box in its place.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        with matplotlib.rc_context(_SETTINGS | {"font.family": _fonts_for(text)[0]}):
            yield


def letters_without_font(text: str) -> str:
    with _lock:
        return "".join(sorted(map(chr, _fonts_for(text)[1])))


def _fonts_for(text: str) -> tuple[list[str], set[int]]:
    """The families that between them have the text's letters, and the letters that none has."""
    families: list[str] = []
    missing = {ord(letter) for letter in set(text) if not letter.isascii() and _is_drawn(letter)}
    for entry in _regular_fonts() if missing else ():
        with suppress(OSError, RuntimeError):
            font = FT2Font(entry.fname)
            if covered := set(filter(font.get_char_index, missing)):
                families.append(entry.name)
                missing -= covered
        if not missing:
            break
    return list(dict.fromkeys([_TYPEFACE, *families])), missing


def _is_drawn(letter: str) -> bool:
    return letter.isprintable() and "VARIATION SELECTOR" not in unicodedata.name(letter, "")


def _regular_fonts() -> Iterator[font_manager.FontEntry]:
    """The upright fonts, the best match first, then any installed since matplotlib listed them."""
    manager = font_manager.fontManager
    listed = len(manager.ttflist)
    yield from _ranked(manager.ttflist)
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    yield from _ranked(manager.ttflist[listed:])


def _ranked(entries: list[font_manager.FontEntry]) -> list[font_manager.FontEntry]:
    def rank(entry: font_manager.FontEntry) -> tuple[int, list[bool], str, str]:
        others = [not entry.name.startswith(name) for name in _PREFERRED_FALLBACKS]
        return int(entry.weight != 400), [entry.name != _TYPEFACE, *others], entry.name, entry.fname

    # Some fonts, such as WenQuanYi's, come in one weight that is not quite the regular.
    regular = (each for each in entries if each.style == "normal" and each.weight in (400, 500))
    return sorted((each for each in regular if not each.name.startswith("Last Resort")), key=rank)
