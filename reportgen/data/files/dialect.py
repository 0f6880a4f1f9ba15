"""How a text file is written: its separator and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from reportgen.data.files.shapes import Row, is_blank, shape
from reportgen.data.limits import cell_too_long
from reportgen.data.notation.numbers import marks_proved, read_number
from reportgen.errors import InputError

SPACES = r"\s+"
ALIGNED = r"\s{2,}"  # columns whose cells hold single spaces
NO_SEPARATOR = "\x1f"
SEPARATOR_NAMES = {
    "\t": "tab",
    ";": "semicolon",
    ",": "comma",
    "|": "pipe",
    SPACES: "space",
    ALIGNED: "two or more spaces",
    NO_SEPARATOR: "none (one column)",
}
_UNFIT = (0.0, False, 0.0)
_WORD = re.compile(r'"((?:[^"]|"")*)"(?![^ \t\r\n])|([^ \t\r\n]+)')


def named_separator(name: str) -> str:
    words = {word: sep for sep, word in SEPARATOR_NAMES.items()}
    words |= {"\\t": "\t", " ": SPACES, SPACES: SPACES, "spaces": SPACES, "whitespace": SPACES}
    sep = words.get(name.lower(), name)
    if sep not in SEPARATOR_NAMES and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
        raise InputError(f"--sep must be one ASCII character, 'tab' or 'space', not {name!r}.")
    return sep


def split_lines(lines: Iterable[str], sep: str) -> Iterator[tuple[Row, int]]:
    """Each row's cells, with the number of lines read once it ends."""
    if sep == SPACES:
        for count, line in enumerate(lines, 1):
            yield [bare or inside.replace('""', '"') for inside, bare in _WORD.findall(line)], count
        return
    if sep == ALIGNED:
        lines, sep = (aligned_to_tabs(line) for line in lines), "\t"
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error:
        raise cell_too_long() from None


def aligned_to_tabs(line: str) -> str:
    return re.sub(r"\s{2,}", "\t", line.strip()) + "\n"


def detect_separator(lines: Sequence[str]) -> str:
    """The separator that gives rows of one width, with the most numbers standing alone."""
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))] or lines
    scores = {sep: _score(lines, sep) for sep in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    if scores[best][0] < 0.6 or not scores[best][2]:
        spaced = {sep: _score(lines, sep) for sep in (SPACES, ALIGNED)}
        spaced = {sep: score for sep, score in spaced.items() if score[2] or _even(lines, sep)}
        best = max([best, *spaced], key=(scores | spaced).__getitem__)
        scores |= spaced
    elif best == "," and scores[best][2] < 1 and _score(lines, SPACES)[::2] == (1, 1):
        best, scores[SPACES] = SPACES, _score(lines, SPACES)  # 1,5 2,5 has decimal commas
    one_value_each = all(shape(line) != "word" for line in lines[1:])
    named_once = len(next(split_lines(lines[:1], best))[0]) == 1 or best == SPACES
    titled = len(lines) > 1 and shape(lines[0]) == "word" and named_once
    return NO_SEPARATOR if not scores[best][0] or (one_value_each and titled) else best


def _even(lines: Sequence[str], sep: str) -> bool:
    """Without numbers, only this tells spaced columns from one column of phrases."""
    return len({len(row) for row, _ in split_lines(lines, sep)}) == 1


def _score(lines: Sequence[str], sep: str) -> tuple[float, bool, float]:
    """How far rows agree in width, whether a header does too, and the share of value cells."""
    if sep not in (SPACES, ALIGNED) and not any(sep in line for line in lines):
        return _UNFIT
    try:
        rows = [row for row, _ in split_lines(lines, sep) if not is_blank(row)]
    except InputError:
        return _UNFIT
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return _UNFIT
    width = max(widths, key=lambda each: (widths[each], each))
    full = [index for index, row in enumerate(rows) if len(row) == width]
    if len(full) < 0.1 * len(rows) or (len(full) == 1 and len(rows) > 3):
        return _UNFIT
    # Title and footer lines count for little, since no separator suits them.
    agreement = len(full) / (full[-1] - full[0] + 1) * (1 if 2 * len(full) >= len(rows) else 0.8)
    cells = [cell for index in full[-20:] for cell in rows[index][:30]]
    values = sum(shape(cell) not in ("", "word") for cell in cells) / len(cells)
    if sep == "," and any(re.search(r"[;\t|]-?\d+$", cell) for cell in cells):
        values /= 2  # these may be decimal commas
    headed = {shape(cell) for cell in rows[full[0]][:30]} - {""} == {"word"}
    return (1 if agreement > 0.85 else agreement), headed and values > 0, values


def detect_decimal(rows: Sequence[Row]) -> str | None:
    """The decimal mark that the first numbers prove, if any do."""
    marked = (cell for row in rows for cell in row if "." in cell or "," in cell)
    numbers = filter(None, map(read_number, islice(marked, 5000)))
    proofs = marks_proved(islice((each for each in numbers if len(each.values) == 1), 300))
    return max(".,", key=proofs.__getitem__) if proofs else None
