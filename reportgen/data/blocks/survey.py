"""Going through a table's blocks. A table that fits in memory is simply one block."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from reportgen.arrays import Floats
from reportgen.data.blocks.gather import Gathered, Tally, gather
from reportgen.data.columns.profile import ColumnProfile, profile_column
from reportgen.data.columns.schema import Schema
from reportgen.data.columns.values import Selection, Values, convert, feature_matrix
from reportgen.data.files.cells import THREADS, Cells, Piece, read_together
from reportgen.data.files.formats import reading
from reportgen.data.files.table import RawTable
from reportgen.data.limits import SAMPLE_ROWS
from reportgen.data.notation.dates import compact_dates
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule

Result = TypeVar("Result")
Summand = TypeVar("Summand", ColumnProfile, Tally)

_MAX_WAITING = 32


@dataclass(frozen=True)
class BlockReader:
    """The rows of one block, with all that another process needs to read them."""

    file: str
    pieces: tuple[Piece, ...]
    as_text: frozenset[int]

    def cells(self) -> Cells:
        with reading(self.file):
            return read_together(self.pieces, self.as_text)

    def values(self, rules: Iterable[ColumnRule]) -> Values:
        return convert(self.cells(), [rule for rule in rules if rule.position >= 0])

    def features(self, rules: tuple[ColumnRule, ...], used: Selection) -> Floats:
        return feature_matrix(self.values(rules), rules, used.mask())


@dataclass(frozen=True)
class Sample:
    """The rows from which the columns' kinds and formats are decided."""

    cells: Cells
    readers: list[BlockReader]
    is_everything: bool


def take_sample(table: RawTable, as_text: frozenset[int], numeric: Iterable[int] = ()) -> Sample:
    """All rows, or the first blocks and the last of a table that is read in blocks."""
    blocks = table.blocks()
    wanted = min(SAMPLE_ROWS, 10_000_000 // len(table.header))
    count = rows = 0
    while count < len(blocks) and (rows < wanted * 0.9 or not count):
        rows += sum(piece.rows for piece in blocks[count])
        count += 1
    chosen = blocks[:count] + blocks[count:][-1:]
    pieces = tuple(piece for block in chosen for piece in block)
    as_text |= table.as_text
    cells = BlockReader(table.name, pieces, as_text).cells()
    if more := (cells.categories | compact_dates(cells.numbers)).difference(cells.texts, numeric):
        cells = BlockReader(table.name, pieces, as_text | more).cells()
    readers = [BlockReader(table.name, block, frozenset(cells.texts)) for block in blocks]
    return Sample(cells, readers, len(chosen) == len(blocks))


@dataclass
class Survey:
    """What the blocks gave, in order. Profiles and tallies are summed over them."""

    blocks: list[Gathered] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    profiles: list[ColumnProfile] = field(default_factory=list)

    def add(self, gathered: Gathered, profiles: list[ColumnProfile]) -> None:
        self.tallies = _summed(self.tallies, gathered.tallies)
        self.profiles = _summed(self.profiles, profiles)
        gathered.tallies = []
        self.blocks.append(gathered)


def _summed(totals: list[Summand], more: list[Summand]) -> list[Summand]:
    return [a + b for a, b in zip(totals, more, strict=True)] if totals and more else totals or more


def survey_blocks(
    readers: list[BlockReader],
    schema: Schema,
    typed: list[ColumnRule],
    expected: list[ColumnProfile],
    executor: Executor | None,
    ignored: frozenset[int] = frozenset(),
) -> Survey:
    """One pass. `typed` are the rules before any code was found; `expected` is the sample's."""
    survey, first_row = Survey(), 0
    used = {*schema.features, *schema.split.values(), schema.target}
    for gathered, profiles in _in_order(partial(_visit, schema, typed), readers, executor):
        for at, (found, usual) in enumerate(zip(profiles, expected, strict=False)):
            if at in used or (not usual.filled and at not in ignored):
                _refuse_contradiction(typed[at], found, usual, first_row)
        first_row += gathered.used.rows
        survey.add(gathered, profiles)
    return survey


def _visit(
    schema: Schema, typed: list[ColumnRule], stretch: BlockReader
) -> tuple[Gathered, list[ColumnProfile]]:
    values = stretch.values(schema.rules)
    profiles = [profile_column(values, rule) for rule in typed]
    return gather(values, schema, profiles), profiles


def _refuse_contradiction(
    rule: ColumnRule, found: ColumnProfile, usual: ColumnProfile, row: int
) -> None:
    usual_share = usual.anomalies.strays / max(usual.filled + usual.anomalies.strays, 1)
    if found.anomalies.strays > 5 + (found.filled + found.anomalies.strays) * max(
        0.05, 2 * usual_share
    ):
        raise InputError(
            f"Column {rule.name!r} was taken to be {rule.kind} from a sample of the rows, but "
            f"{found.anomalies.strays:,} cells after data row {row:,} cannot be read so. Write it "
            "one way throughout, or name it in --categorical or --drop, or its gaps in --na."
        )


def _in_order(
    work: Callable[[BlockReader], Result], readers: list[BlockReader], executor: Executor | None
) -> Iterator[Result]:
    """Like `Executor.map`, but results do not pile up while they wait to be summed."""
    with ExitStack() as stack:
        ahead = _MAX_WAITING if executor else THREADS
        executor = executor or stack.enter_context(ThreadPoolExecutor(THREADS))
        waiting: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in waiting])
        for stretch in readers:
            waiting.append(executor.submit(work, stretch))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
