"""Going through a table's blocks. A table that fits in memory is simply one block."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from reportgen.arrays import Floats
from reportgen.data.cells import THREADS, Cells, Piece, read_together
from reportgen.data.dates import compact_dates
from reportgen.data.formats import reading
from reportgen.data.gather import Gathered, Tally, gather
from reportgen.data.limits import SAMPLE_ROWS
from reportgen.data.plan import Recipe
from reportgen.data.profile import Profile, profile_column
from reportgen.data.table import Table
from reportgen.data.values import Selection, Values, convert, feature_matrix
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule

Result = TypeVar("Result")
Summand = TypeVar("Summand", Profile, Tally)

_MAX_WAITING = 32


@dataclass(frozen=True)
class Stretch:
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
    stretches: list[Stretch]
    is_everything: bool


def take_sample(table: Table, as_text: frozenset[int], numeric: Iterable[int] = ()) -> Sample:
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
    cells = Stretch(table.name, pieces, as_text).cells()
    if more := (cells.categories | compact_dates(cells.numbers)).difference(cells.texts, numeric):
        cells = Stretch(table.name, pieces, as_text | more).cells()
    stretches = [Stretch(table.name, block, frozenset(cells.texts)) for block in blocks]
    return Sample(cells, stretches, len(chosen) == len(blocks))


@dataclass
class Survey:
    """What the blocks gave, in order. Profiles and tallies are summed over them."""

    blocks: list[Gathered] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)

    def add(self, gathered: Gathered, profiles: list[Profile]) -> None:
        self.tallies = _summed(self.tallies, gathered.tallies)
        self.profiles = _summed(self.profiles, profiles)
        gathered.tallies = []
        self.blocks.append(gathered)


def _summed(totals: list[Summand], more: list[Summand]) -> list[Summand]:
    return [a + b for a, b in zip(totals, more, strict=True)] if totals and more else totals or more


def survey_blocks(
    stretches: list[Stretch],
    recipe: Recipe,
    typed: list[ColumnRule],
    expected: list[Profile],
    executor: Executor | None,
    ignored: frozenset[int] = frozenset(),
) -> Survey:
    """One pass. `typed` are the rules before any code was found; `expected` is the sample's."""
    survey, first_row = Survey(), 0
    used = {*recipe.features, *recipe.split.values(), recipe.target}
    for gathered, profiles in _in_order(partial(_visit, recipe, typed), stretches, executor):
        for at, (found, usual) in enumerate(zip(profiles, expected, strict=False)):
            if at in used or (not usual.filled and at not in ignored):
                _refuse_contradiction(typed[at], found, usual, first_row)
        first_row += gathered.used.rows
        survey.add(gathered, profiles)
    return survey


def _visit(
    recipe: Recipe, typed: list[ColumnRule], stretch: Stretch
) -> tuple[Gathered, list[Profile]]:
    values = stretch.values(recipe.rules)
    profiles = [profile_column(values, rule) for rule in typed]
    return gather(values, recipe, profiles), profiles


def _refuse_contradiction(rule: ColumnRule, found: Profile, usual: Profile, row: int) -> None:
    usual_share = usual.odd.strays / max(usual.filled + usual.odd.strays, 1)
    if found.odd.strays > 5 + (found.filled + found.odd.strays) * max(0.05, 2 * usual_share):
        raise InputError(
            f"Column {rule.name!r} was taken to be {rule.kind} from a sample of the rows, but "
            f"{found.odd.strays:,} cells after data row {row:,} cannot be read so. Write it "
            "one way throughout, or name it in --categorical or --drop, or its gaps in --na."
        )


def _in_order(
    work: Callable[[Stretch], Result], stretches: list[Stretch], executor: Executor | None
) -> Iterator[Result]:
    """Like `Executor.map`, but results do not pile up while they wait to be summed."""
    with ExitStack() as stack:
        ahead = _MAX_WAITING if executor else THREADS
        executor = executor or stack.enter_context(ThreadPoolExecutor(THREADS))
        waiting: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in waiting])
        for stretch in stretches:
            waiting.append(executor.submit(work, stretch))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
