"""Quotes that are not those of standard CSV, rewritten so that one parser reads every file."""

import re
from collections.abc import Sequence

from reportgen.data.files import dialect
from reportgen.data.files.shapes import shape
from reportgen.data.notation.spelling import normalize

_ESCAPED_CELL = rb'"(?:[^"\\]++|\\.)*+"'
_STANDARD_CELL = rb'"(?:[^"]++|"")*+"'
_FOLDER_CELL = rb'"(?:[A-Za-z]:|[^"\\]*+\\[^"]*)\\"'
_INNER_QUOTE = re.compile(rb'(?:^"|[,;\t|])""')  # opens a cell, unlike the quotes in a note
_QUOTED_LINE = re.compile(rb'(?:(?<![^\r\n])|(?<=^\xef\xbb\xbf))"((?:[^"\r\n]++|"")*+)"(?![^\r\n])')


def double_escaped_quotes(data: bytes, sep: str | None) -> tuple[bytes, int]:
    r"""The text with "" for \", which moves no offset, and the number of cells that had one.

    Each cell is judged alone: "C:\data\" is a folder, whatever follows it.
    """
    if b"\\" not in data or b'\\"' not in data:  # one byte is found faster than two
        return data, 0
    marks = re.escape(",;\t|" if sep is None else sep if len(sep) == 1 else " \t").encode()
    end, changed = rb"(?= *(?:[%b\r\n]|\Z))" % marks, 0

    def doubled(cell: re.Match[bytes]) -> bytes:
        nonlocal changed
        if not cell[1] or b'\\"' not in cell[1][:-1]:
            return cell[0]
        changed += 1
        return re.sub(rb'(\\\\)|\\"', lambda pair: pair[1] or b'""', cell[0])

    forms = rb"%b|(%b)|%b" % (_FOLDER_CELL, _ESCAPED_CELL, _STANDARD_CELL)
    cells = rb"(?s)(?<![^%b\r\n ])(?:%b)%b" % (marks, forms, end)
    return re.sub(cells, doubled, data), changed


def unquote_lines(data: bytes) -> bytes:
    return _QUOTED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), data)


def has_quoted_lines(
    lines: Sequence[bytes], encoding: str, sep: str | None, names: frozenset[str]
) -> bool:
    """Whether rows stand whole in quotes, as when Excel saves a CSV that it took for one column.

    It quotes every line, or those that have quotes of their own. `names` are expected columns.
    """
    lines = [line for line in lines if line.strip()]
    quoted = [at for at, line in enumerate(lines) if _QUOTED_LINE.match(line)]
    if 2 * len(quoted) <= len(lines) and not any(_INNER_QUOTE.search(lines[at]) for at in quoted):
        return False
    texts = [unquote_lines(line).decode(encoding, "replace") for line in lines]
    sep = sep or dialect.detect_separator(texts)
    if len(sep) > 1 or normalize(texts[0]) in names:
        return False
    rows = [next(dialect.split_lines([text], sep))[0] for text in texts]
    width = len(rows[quoted[len(quoted) // 2]])
    full = [at for at, row in enumerate(rows) if len(row) == width]
    if width < 2 or 2 * len(full) <= len(rows):
        return False
    # One column of "1,5" or of "Smith, John" has no such header.
    if all(shape(cell) in ("word", "") for cell in rows[full[0]]):
        return full[0] == 0 or any(shape(cell) == "number" for cell in rows[full[-1]])
    return full[0] == 0 and any(shape(texts[at]) == "word" for at in full)
