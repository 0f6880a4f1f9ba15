"""When two texts are the same label, and which texts mean that a value is missing."""

import re
import string
import unicodedata
from collections.abc import Callable

# Colour codes, control characters and zero-width marks, which a reader of the cell cannot see.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\ufeff]")
# 7, 07 and 7.0 are one label, and so are "north" and "north."
_PADDING = re.compile(r"^0+(?=\d+$)|(?<=\d)\.00?$|(?<=\w)\.$")

# In normalized form. These are gaps in any column.
GAPS = frozenset(
    {"", "?", ".", "..", "...", "--", "---", "–", "—", "n/a", "n.a", "nan", "nat", "null", "\\n"}
    | {"<na>", "(missing)", "(null)", "(blank)", "#n/a", "#na", "#div/0!", "#value!", "#ref!"}
    | {"#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!", "#nv", "#wert!"}
)
# These can be true labels (North America, no garage), so they are gaps only among numbers.
GAPS_AMONG_NUMBERS = (
    GAPS
    | {"na", "none", "-", "missing", "nil", "nd", "n.d", "n/d", "-nan", "*", ":"}
    | {f".{letter}" for letter in string.ascii_lowercase}  # Stata and SAS
    | {
        date + time  # MySQL and SAP
        for date in ("0000-00-00", "0000/00/00", "00/00/0000", "00.00.0000", "00-00-0000")
        for time in ("", " 00:00", " 00:00:00", "t00:00:00", " 00:00:00.000", " 00:00:00.000000")
    }
)


def tidy(text: str) -> str:
    """The text as it is shown: visible characters, with single spaces between words."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        text = text.encode(errors="replace").decode()  # JSON cannot hold half a surrogate pair
    return " ".join(text.split())


def column_name(text: str) -> str:
    """Tidy, except that a name which is fine as it stands keeps its inner spaces."""
    name = text.strip()
    is_fine = name.isprintable() and (name.isascii() or tidy(name).split() == name.split())
    return name if is_fine else tidy(name)


def plain(text: str) -> str:
    """Tidy text with full-width and other compatibility characters in their ordinary form."""
    text = tidy(text)
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def normalize(text: str) -> str:
    """The form in which labels and column names are compared."""
    text = plain(text).casefold()
    return _PADDING.sub("", text) if text[:1] == "0" or "." in text else text


# For each `ColumnRule.match`, the form in which labels are compared, from the most forgiving.
LABEL_FORMS: dict[str, Callable[[str], str]] = {
    "normalized": normalize,
    "cased": tidy,
    "exact": str,
}


def words_of(name: str) -> str:
    """A name in lower-case words: CustomerID gives "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
