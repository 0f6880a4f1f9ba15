"""`reportgen inspect`: how a file was read, and what becomes of each column."""

import unicodedata
from collections.abc import Mapping

import click

from reportgen.records.data import ColumnRecord, DataRecord
from reportgen.text import printable, quoted

_WIDEST_ALIGNED = 40  # a longer name pushes only its own line out


def print_inspection(record: DataRecord, examples: Mapping[str, str] | None = None) -> None:
    """`examples` holds, by column, a cell that could not be read."""
    guess = f" ({record.target_guess})" if record.target_guess else ""
    facts = [
        ("File", record.name),
        *record.reading,
        ("Rows", f"{record.rows_read:,} read, {record.rows_used:,} used"),
        *(("Left out", f"{each.count:,}: {each.reason}") for each in record.rows_left_out),
        ("Target", record.target + guess if record.target else "none yet; name one with --target"),
    ]
    _print_table([[f"{label}:", text] for label, text in facts], right=())
    click.echo()
    heading = ["Column", "Kind", "Role", "Missing", "Distinct", "Terms", "Notes"]
    rows = [_column_cells(each, (examples or {}).get(each.name)) for each in record.columns]
    _print_table([heading, *rows], right=(3, 4, 5))


def _column_cells(column: ColumnRecord, example: str | None) -> list[str]:
    reason = "" if column.role == "target" else column.reason or column.doubt
    notes = [reason, f"in {column.unit}" if column.unit else "", *column.notes]
    notes += [f"could not read {quoted(example)}"] if example else []
    return [
        column.name,
        column.kind,
        column.role,
        f"{column.missing:,}",
        f"{column.distinct:,}{'+' * column.more_distinct}",
        f"{column.terms:,}" if column.terms else "",
        "; ".join(filter(None, notes)),
    ]


def _print_table(rows: list[list[str]], right: tuple[int, ...]) -> None:
    rows = [[printable(cell, spell=True) for cell in row] for row in rows]
    widths = [min(max(map(_width, cells)), _WIDEST_ALIGNED) for cells in zip(*rows, strict=True)]
    for row in rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [pads[at] + cell if at in right else cell + pads[at] for at, cell in enumerate(row)]
        click.echo("  ".join(cells).rstrip())


def _width(text: str) -> int:
    """Terminal cells, of which East Asian characters take two."""
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)
