"""When numbers are labels, and when two spellings are two labels."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.data.files.cells import Text
from reportgen.data.notation.spelling import GAPS, normalize, tidy, words_of
from reportgen.records.data import Match

_CODE_WORDS = "zip|postal|plz|cep|fips|naics|sic|nace|isco|icd|cd"
_CODE_NAME = re.compile(
    rf"(?!.*\b(of|per|lines?|loc|bytes|size)\b)(.*codes?|(.* )?({_CODE_WORDS})(?<!^cd)) ?\d*"
)
_CODE_HINT = re.compile(f"code|{_CODE_WORDS}")  # a quick look first, for very wide tables
_ALLELES = re.compile(r"((?P<letter>[a-z])[/|]?(?P=letter)[ /;]?)+")
_SHORT_WORDS = ("y", "n", "m", "f", "t", "no", "ok", "ja", "si", "mr", "ms", "dr", "on")


def names_a_code(name: str) -> bool:
    return bool(_CODE_HINT.search(name.lower()) and _CODE_NAME.fullmatch(words_of(name)))


def are_codes(name: str, cells: Sequence[str]) -> bool:
    """Whole numbers under a name such as zip, or padded with zeros to one width."""
    whole = [cell.strip() for cell in cells if re.fullmatch(r" *-?\d+(\.0)? *", cell)]
    unsigned = [cell for cell in whole if cell.isdigit()]
    padded = len(set(map(len, unsigned))) == 1 and any(re.match(r"0\d", each) for each in unsigned)
    return 2 * len(whole) > len(cells) and (padded or names_a_code(name))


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
