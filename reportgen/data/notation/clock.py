"""Times of day and durations, such as 18:30:00, 6:30 PM or 2 days 03:00:00, read as one number."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats

CLOCK = re.compile(
    r"(?i)\s*(?:(?P<days>-?\d{1,6}) days?,? \+?)?(?P<first>\d{1,4}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d))?(?P<fraction>\.\d+)? ?(?:(?P<half>[ap])\.?m\.?)?\s*"
)

_FEW_LABELS = 12


def clock_unit(cells: Sequence[str]) -> str:
    """What the 1 of 1:30 counts among these distinct cells, or "" if they are not times."""
    times = [match for cell in cells if (match := CLOCK.fullmatch(cell))]
    if len(times) <= len(cells) / 2:
        return ""
    if any(time["half"] for time in times):
        return "hours"
    short = [time for time in times if not time["third"]]
    if len(short) == len(times) <= _FEW_LABELS and all(len(time["first"]) == 1 for time in times):
        return ""  # ratios such as 1:10 and 1:20
    # Race results leave out the hour, as in 59:30 beside 1:02:03. A time of day cannot be 59:30.
    is_race = any(time["fraction"] or int(time["first"]) > 24 for time in short)
    many_hours = any(time["third"] and int(time["first"]) > 9 for time in times)
    return "minutes" if is_race and not many_hours else "hours"


def read_clock(cells: Sequence[str], unit: str) -> Floats:
    """Each cell in hours or minutes, or NaN."""
    values = np.full(len(cells), np.nan)
    for index, cell in enumerate(cells):
        if match := CLOCK.fullmatch(cell):
            days, first, second, third, fraction, half = match.groups("")
            lead = int(first) % 12 + 12 * (half in "pP") if half else int(first)
            lead += 24 * int(days or 0)
            if third:
                minutes = lead * 60 + int(second) + float(third + fraction) / 60
                values[index] = minutes if unit == "minutes" else minutes / 60
            else:
                values[index] = lead + float(second + fraction) / 60
    return values
