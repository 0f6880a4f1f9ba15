"""When whole numbers are codes, by their column's name or by their padding and spread."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.notation.spelling import words_of

PEOPLE = "patient|subject|participant|respondent|customer|client|user|person|employee"
ENTITIES = (
    f"{PEOPLE}|student|member|household|family|school|store|shop|site|firm|company|hospital"
    "|account|order|invoice|product|item|device|animal|session|case|record|serial|sample|policy"
)
SCALES = (
    "time|trend|day|week|month|quarter|year|hour|minute|second|period|age|dose|size|rank|step"
    "|cycle|epoch|trial|distance|depth|length|temperature|experience|level"
)
FEW_VALUES = 12

_CODE_WORDS = "zip|postal|plz|cep|fips|naics|sic|nace|isco|icd|cd"
_CODE_NAME = re.compile(
    rf"(?!.*\b(of|per|lines?|loc|bytes|size)\b)(.*codes?|(.* )?({_CODE_WORDS})(?<!^cd)) ?\d*"
)
_CODE_HINT = re.compile(f"code|{_CODE_WORDS}")  # a quick look first, for very wide tables
_LABEL_WORD = re.compile(
    rf"{ENTITIES}|{_CODE_WORDS}|id|geoid|no|nr|num|number|key|ref|sku|upc|ean|isbn|ssn|phone|acct"
    "|state|county|country|region|district|tract|municipality|commune|province|branch|dept"
    "|department|agency|office|station|plant|route|vendor|supplier|industry|occupation|sector"
    "|group|class|category|type|status|batch|lot"
)
_MEASURE_WORD = re.compile(
    rf"({SCALES}|amount|amt|price|cost|income|salary|wage|pay|sale|revenue|profit|balance"
    "|fee|tax|rent|premium|total|sum|count|cnt|quantity|qty|units|score|points|rate|percent|pct"
    "|weight|height|width|volume|speed|temp|pressure|duration|tenure|population|pop|mileage"
    "|mile|km|cm|kg|lb|sqft|yr|hr|min|sec|cent|usd|eur)s?"
)


def names_a_code(name: str) -> bool:
    return bool(_CODE_HINT.search(name.lower()) and _CODE_NAME.fullmatch(words_of(name)))


def whole_cells(cells: Sequence[str]) -> list[str]:
    """Those that are whole numbers, if most are."""
    whole = [cell.strip() for cell in cells if re.fullmatch(r" *[-+]?\d+(\.0)? *", cell)]
    return whole if 2 * len(whole) > len(cells) else []


def padded_width(whole: Sequence[str]) -> int:
    """The one width to which zeros pad the numbers, or 0."""
    unsigned = [cell for cell in whole if cell.isdigit()]
    widths = set(map(len, unsigned))
    padded = len(widths) == 1 and any(re.match(r"0\d", cell) for cell in unsigned)
    return widths.pop() if padded else 0


def names_a_measure(name: str) -> bool | None:
    """The last word decides: store_size is a measure, age_group a label, cost_center unknown."""
    words = words_of(name)
    if re.match(r"(n|num|(no|nr|number) of) ", words):
        return True
    subject = re.findall(r"[^\W\d]+", re.split(" (?:per|by|of|at) ", words)[0])
    measures = [at for at, word in enumerate(subject, 1) if _MEASURE_WORD.fullmatch(word)]
    if not (rest := subject[max(measures, default=0) :]):
        return True if measures else None
    return False if any(map(_LABEL_WORD.fullmatch, rest)) else None


def are_measured(distinct: Floats, rows: int, width: int) -> bool:
    """Whether padded numbers are spread as measurements are. `distinct` is sorted."""
    count, steps = len(distinct), np.diff(distinct)
    if count <= FEW_VALUES and rows >= 2 * count:  # as labels, these lose nothing
        return False
    if count < 2 or width > 15:
        return False
    if distinct[0] < 0:
        return True
    if np.mean(distinct >= 10.0 ** (width - 1)) > 0.4:  # a measurement's field has room to spare
        return False
    step = np.gcd.reduce(steps.astype(np.int64))  # amounts may be rounded, say to hundreds
    if step == 1 and _are_like_postal_codes(distinct, width):
        return False
    if step == 1 and distinct[0] == 1 and distinct[-1] <= 1.15 * count:  # a numbering
        return False
    if rows < 2 * count:
        return not (rows == count and (steps == 1).all())  # serial numbers
    # A measurement repeats only once it has taken most of the values in its range.
    return bool(np.median(steps) == step or rows < 3 * count)


def _are_like_postal_codes(distinct: Floats, width: int) -> bool:
    """Postal and account numbers start with a zero at times, but seldom with two."""
    return bool(width >= 5 and np.mean(distinct >= 10.0 ** (width - 2)) > 0.95)
