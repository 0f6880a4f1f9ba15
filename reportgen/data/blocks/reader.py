"""Reading a table's blocks. A table that fits in memory is simply one block."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from reportgen.arrays import Flags, Floats
from reportgen.data.columns.values import convert, feature_matrix
from reportgen.data.files.cells import Cells, Piece, read_together
from reportgen.data.files.formats import naming_file
from reportgen.data.files.table import RawTable
from reportgen.data.limits import SAMPLE_ROWS
from reportgen.data.notation.dates import compact_dates
from reportgen.records.data import ColumnRule


@dataclass(frozen=True)
class BlockReader:
    """The rows of one block, with all that another process needs to read them."""

    file: str
    pieces: tuple[Piece, ...]
    as_text: frozenset[int]

    def cells(self) -> Cells:
        with naming_file(self.file):
            return read_together(self.pieces, self.as_text)

    def features(self, rules: tuple[ColumnRule, ...], used: Flags) -> Floats:
        return feature_matrix(convert(self.cells(), rules), rules, used)


def take_sample(
    table: RawTable, as_text: frozenset[int], numeric: Iterable[int] = ()
) -> tuple[Cells, list[BlockReader]]:
    """The rows that decide the columns' kinds and formats, and a reader for each block.

    Of a table that is read in blocks, those rows are the first blocks and the last.
    """
    blocks = table.blocks()
    wanted = min(SAMPLE_ROWS, 10_000_000 // len(table.header))
    totals = accumulate(sum(piece.rows for piece in block) for block in blocks)
    count = 1 + sum(rows < wanted * 0.9 for rows in totals)
    chosen = blocks[:count] + blocks[count:][-1:]
    pieces = tuple(piece for block in chosen for piece in block)
    as_text |= table.as_text
    cells = BlockReader(table.name, pieces, as_text).cells()
    if more := (cells.categories | compact_dates(cells.numbers)).difference(cells.texts, numeric):
        cells = BlockReader(table.name, pieces, as_text | more).cells()
    return cells, [BlockReader(table.name, block, frozenset(cells.texts)) for block in blocks]
