"""Opening delimited text: find its dialect and layout, and cut its rows into pieces."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, zip_longest
from pathlib import Path

import numpy as np

from reportgen.data import limits
from reportgen.data.files import dialect
from reportgen.data.files.cells import Piece
from reportgen.data.files.encoding import with_encoding
from reportgen.data.files.footer import find_footer, is_leading_total
from reportgen.data.files.header import Header, find_header
from reportgen.data.files.quoting import double_escaped_quotes, has_quoted_lines, unquote_lines
from reportgen.data.files.shapes import Body, Row, is_blank
from reportgen.data.files.short_rows import omits_empty_ends
from reportgen.data.files.table import Expected, RawTable, no_rows
from reportgen.data.files.text_piece import TextPiece, decode, open_bytes, read_whole
from reportgen.errors import InputError
from reportgen.records.data import PlainFile
from reportgen.settings import Settings
from reportgen.text import counted

_WINDOW_BYTES = 1_000_000  # read from each end to find the layout
_PIECE_BYTES = 4_000_000  # small enough for the parser to work in the processor's cache
_LAYOUT_LINES = 300
_HEAD_LINES = 3000  # of a file that is longer than the window
_SAMPLE_CELLS = 5000  # that go with each piece


@dataclass(frozen=True)
class Window:
    """Consecutive rows, with the byte and the line at which each starts and the last one ends."""

    rows: list[Row]
    offsets: list[int]
    lines: list[int]


def open_text(content: Path | bytes, settings: Settings, expected: Expected) -> RawTable:
    content, encoding, working = with_encoding(content, settings.encoding)
    start, lines = _first_lines(content, settings.header_row or 0)
    named_sep = settings.sep and dialect.named_separator(settings.sep)
    if unquoted := has_quoted_lines(
        _layout_lines(lines, settings), working, named_sep, expected.names
    ):
        with open_bytes(content) as file:
            content = unquote_lines(read_whole(file))
        start, lines = _first_lines(content, settings.header_row or 0)
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    sep, declared = _separator(lines, working, settings)
    whole = start + sum(map(len, lines)) >= size
    lines = lines if whole else lines[: (settings.header_row or 0) + _HEAD_LINES]
    head = _window(lines, start, working, sep)
    header, body = _header(head, declared, settings, expected)

    first = header.data_start
    decimal = settings.decimal or dialect.detect_decimal(head.rows[first:])
    mark = decimal or "."
    leading_total = (
        whole and not expected.every_row and is_leading_total(head.rows[first:], body, mark)
    )
    first += leading_total
    tail, skip = (head, first) if whole else (_last_rows(content, size, working, sep), 0)
    share = 1 if whole else (size - tail.offsets[0]) / size
    kept, footer = find_footer(tail.rows[skip:], body, share, mark, expected.every_row)
    begin, end = head.offsets[first], tail.offsets[skip + kept]
    if end <= begin:
        raise no_rows()

    rows, width = head.rows[first : first + kept if whole else -1], len(header.names)
    needed, blank_rows = header.fields_needed, expected.every_row and width == 1
    # Between spaces, any field may be the one that is left out.
    ragged = len(sep) == 1 and omits_empty_ends(rows, needed, body)
    sample = rows[: max(_SAMPLE_CELLS // width, 3)]
    uncut = TextPiece(
        content, begin, end, working, sep, mark, width, needed, ragged, blank_rows, sample
    )
    row_bytes = (head.offsets[-1] - begin) / max(len(head.rows) - first, 1)
    pieces = list(_cut(uncut, max(row_bytes, 1), head.lines[first]))
    points, padded = sep == ";" and not decimal, re.search(rb"0(?<![\w.]0)\d", b"".join(lines))
    is_plain = (header.row, first, len(sep)) == (0, 1, 1) and set(footer) <= {"empty"}
    is_plain &= not (unquoted or double_escaped_quotes(lines[0], sep)[1])
    return RawTable(
        header=header.names,
        pieces=pieces,
        plain=PlainFile(format="text", encoding=encoding, sep=sep) if is_plain else None,
        encoding=encoding,
        data_start=first,
        parser_decimal=mark,
        reading=[
            ("Format", "delimited text"),
            ("Encoding", encoding),
            ("Separator", dialect.SEPARATOR_NAMES.get(sep, sep)),
            ("Decimal mark", "comma" if mark == "," else "point"),
            *_describe_layout(head, header, [*footer, *["total"] * leading_total]),
            *[("Quoted lines", "the quotes around whole rows are removed")] * unquoted,
            *[("Short rows", "their last cells are read as empty")] * ragged,
        ],
        headerless=header.row is None,
        units=header.units,
        decimal=decimal or ("." if sep == "," else None),
        as_text=_misleading(head.rows[first:], width, points) if points or padded else frozenset(),
        aliases=header.aliases,
        bytes_held=size if isinstance(content, bytes) else 0,
    )


def _misleading(rows: list[Row], width: int, points: bool) -> frozenset[int]:
    """The columns with a 007, or with `points` a 1.234, which may well be a thousand."""
    pattern = re.compile(r"\n0\d+ *\n" + r"|\." * points)
    columns = islice(zip_longest(*rows, fillvalue=""), width)
    return frozenset(
        at for at, cells in enumerate(columns) if pattern.search("\n".join(("", *cells, "")))
    )


def _first_lines(content: Path | bytes, header_line: int) -> tuple[int, list[bytes]]:
    """The byte at which the text starts, and its first whole lines."""
    with open_bytes(content) as file:
        data = b""
        while more := file.read(max(_WINDOW_BYTES, len(data))):
            data += more
            lines = data.splitlines(keepends=True)
            if max(map(len, lines)) > limits.MAX_LINE_BYTES:
                raise _line_too_long()
            enough = len(lines) > header_line + (20 if len(data) < limits.MAX_LINE_BYTES else 2)
            if enough and len(more) >= _WINDOW_BYTES:
                data = data[: -len(lines[-1])]
                break
    if not data.strip():
        raise InputError("The file is empty. Check that the export finished.")
    start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
    return start, data[start:].splitlines(keepends=True)


def _line_too_long() -> InputError:
    return InputError(
        f"A line is longer than the limit of {limits.MAX_LINE_BYTES // 10**6} MB. "
        "Check that the file is a table with one row on each line."
    )


def _layout_lines(lines: list[bytes], settings: Settings) -> list[bytes]:
    sample = lines[(settings.header_row or 1) - 1 :][:_LAYOUT_LINES] or lines[:1]
    within = sum(total < 200_000 for total in accumulate(map(len, sample)))
    return sample[: max(within, 5)]


def _decoded(lines: list[bytes], encoding: str, sep: str | None) -> list[str]:
    data, changed = double_escaped_quotes(b"".join(lines), sep)
    return [decode(line, encoding) for line in (data.splitlines(True) if changed else lines)]


def _separator(lines: list[bytes], encoding: str, settings: Settings) -> tuple[str, bool]:
    """The separator, and whether the first line is Excel's declaration of it."""
    if not lines:
        raise no_rows()
    declared = re.fullmatch(rb'"?sep=([\t -/:-@|])"?[\t,;]*\s*', lines[0], re.IGNORECASE)
    if settings.sep or declared:
        name = settings.sep or (declared[1].decode() if declared else "")
        return dialect.named_separator(name), bool(declared)
    texts = _decoded(_layout_lines(lines, settings), encoding, None)
    limits.check_columns(max(text.count(sep) for text in texts[:2] for sep in ",;\t") // 2)
    return dialect.detect_separator(texts), False


def _window(lines: list[bytes], start: int, encoding: str, sep: str) -> Window:
    offsets = list(accumulate(map(len, lines), initial=start))
    split = list(dialect.split_lines(_decoded(lines, encoding, sep), sep))
    ends = [0] + [end for _, end in split]
    return Window([row for row, _ in split], [offsets[end] for end in ends], ends)


def _header(
    head: Window, declared: bool, settings: Settings, expected: Expected
) -> tuple[Header, Body]:
    rows, named = [[], *head.rows[1:]] if declared else head.rows, None
    if line := settings.header_row:
        named = head.lines.index(line - 1) if line - 1 in head.lines[:-1] else None
        if named is None or is_blank(rows[named]):
            raise InputError(f"--header-row {line}: no row of names starts on that line.")
    rows = rows[: (named or 0) + _LAYOUT_LINES]
    body = Body(rows[named or 0 :])
    return find_header(rows, body, named, settings.no_header, expected), body


def _last_rows(content: Path | bytes, size: int, encoding: str, sep: str) -> Window:
    start = max(size - _WINDOW_BYTES // 4, 0)
    with open_bytes(content) as file:
        file.seek(start)
        lines = double_escaped_quotes(file.read(), sep)[0].splitlines(keepends=True)
    # Start at a line that no quoted cell runs into.
    quotes = list(accumulate(line.count(b'"') for line in reversed(lines[1:])))
    count = max((n for n, total in enumerate(quotes, 1) if total % 2 == 0), default=0)
    lines = lines[len(lines) - count :]
    return _window(lines, size - sum(map(len, lines)), encoding, sep)


def _cut(uncut: TextPiece, row_bytes: float, line: int) -> Iterator[Piece]:
    """Pieces that end where rows do: at a line feed outside quotes."""
    forced = limits.forced_block_rows()
    # Each piece costs pandas some work per column.
    step = int(forced * row_bytes * 1.5) + 100 if forced else max(_PIECE_BYTES, 4000 * uncut.width)
    start, end = uncut.start, uncut.stop
    with open_bytes(uncut.content) as file:
        while start < end:
            size, length = step, 0
            while not length:
                file.seek(start)
                data = file.read(min(size, end - start))
                length = _whole_rows(data, uncut.sep, forced, last=start + len(data) >= end)
                if not length and size > limits.MAX_LINE_BYTES:
                    length = _after_last_line(data)
                size *= 2
            rows = forced or round(length / row_bytes)
            if isinstance(uncut.content, bytes):
                data = data[:length]
                yield replace(uncut, content=data, start=0, stop=length, rows=rows, line=line)
                line += data.count(b"\n")
            else:
                yield replace(uncut, start=start, stop=start + length, rows=rows)
            start += length


def _after_last_line(data: bytes) -> int:
    """For a stretch with a stray quote, such as an inch mark, or without line feeds."""
    if length := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1:
        return length
    raise _line_too_long()


def _whole_rows(data: bytes, sep: str, rows: int | None, last: bool) -> int:
    """The length of the first `rows` rows or of all whole rows; 0 if more data is needed."""
    if not rows and (last or b'"' not in data):
        return len(data) if last else data.rfind(b"\n") + 1
    if b"\\" in data:  # one more quote closes the cell in which the data may end
        data = double_escaped_quotes(data + b'"', sep)[0][:-1]
    characters = np.frombuffer(data, np.uint8)
    feeds, quotes = (np.flatnonzero(characters == ord(each)) for each in '\n"')
    ends = feeds[np.searchsorted(quotes, feeds) % 2 == 0]
    if len(ends) < (rows or 1):
        return len(data) if last else 0
    return int(ends[rows - 1 if rows else -1]) + 1


def _describe_layout(head: Window, header: Header, footer: list[str]) -> Iterator[tuple[str, str]]:
    if header.row is None:
        yield "Header", "none; the columns are named column_1, column_2 and so on"
    else:
        yield "Header", f"line {head.lines[header.row] + 1}"
        if below := sum(not is_blank(row) for row in head.rows[header.row + 1 : header.data_start]):
            yield "Below the header", f"{counted(below, 'row')} of units or further names, not data"
    top = header.data_start if header.row is None else header.row
    if above := sum(not is_blank(row) for row in head.rows[:top]):
        yield "Above the table", f"{counted(above, 'title row')} skipped"
    if footer:
        kinds = [counted(count, f"{kind} row") for kind, count in Counter(footer).items()]
        yield "Not data", f"{', '.join(kinds)} at the table's ends skipped"
