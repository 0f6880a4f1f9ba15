"""When two spellings are two labels."""

import re
from collections import Counter

from reportgen.data.files.cells import Text
from reportgen.data.notation.spelling import GAPS, normalize, tidy
from reportgen.records.data import Match

_ALLELES = re.compile(r"((?P<letter>[a-z])[/|]?(?P=letter)[ /;]?)+")
_SHORT_WORDS = ("y", "n", "m", "f", "t", "no", "ok", "ja", "si", "mr", "ms", "dr", "on")


def label_match(text: Text, typed: bool) -> Match:
    """How to compare these labels. `typed` says that the file itself lists them as levels."""
    groups: dict[str, Counter[str]] = {}
    cells = 0
    for cell, count in zip(text.cells[:20_000], text.counts().tolist(), strict=False):
        if (label := normalize(cell)) not in GAPS:
            groups.setdefault(label, Counter())[tidy(cell)] += count
            cells += 1
    if typed and cells > len(groups):
        return "exact" if cells > sum(map(len, groups.values())) else "cased"
    varied = {label: each for label, each in groups.items() if len(each) > 1}
    differ = (len(groups) == 1 or _case_matters(*each) for each in varied.items())
    return "cased" if any(differ) else "normalized"


def _case_matters(label: str, spellings: Counter[str]) -> bool:
    """AA and Aa, or mW and MW, are not plainly one word as North and NORTH are."""
    if len({each.rstrip(".") for each in spellings}) == len({*map(str.lower, spellings)}):
        return False
    mixed = any(not (each.islower() or each.isupper()) for each in spellings)
    if _ALLELES.fullmatch(label):
        return mixed
    short = label not in _SHORT_WORDS and (len(label) == 1 or (len(label) == 2 and mixed))
    return short and max(spellings.values()) < 0.8 * spellings.total()  # a rare one is a slip
