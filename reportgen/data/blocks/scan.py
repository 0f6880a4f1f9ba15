"""Reading one file to its end: the main file decides the schema, and a test file follows it."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from reportgen.data.blocks.gather import Gathered, gather
from reportgen.data.blocks.reader import BlockReader, take_sample
from reportgen.data.columns.matching import find_columns, fit_rules
from reportgen.data.columns.options import ColumnOptions
from reportgen.data.columns.profile import ColumnProfile, profile_columns
from reportgen.data.columns.retype import is_read_as_text
from reportgen.data.columns.schema import (
    Inference,
    Schema,
    infer_schema,
    type_columns,
    wanted_as_text,
)
from reportgen.data.columns.subtotals import find_subtotals
from reportgen.data.columns.values import Values, convert
from reportgen.data.files.cells import THREADS
from reportgen.data.files.table import RawTable, no_rows
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule
from reportgen.settings import Settings
from reportgen.text import counted


@dataclass(frozen=True)
class Scan:
    table: RawTable
    schema: Schema
    gathered: Gathered
    readers: list[BlockReader]
    values: Values | None = None  # of a file that fits in memory
    sampled_rows: int = 0  # from which the formats were decided, if it is read in blocks

    def reading(self) -> list[tuple[str, str]]:
        return self.table.reading + [
            (repair.label, f"{counted(count, repair.noun)} {repair.outcome}")
            for repair, count in sorted(self.gathered.repairs.items())
        ]


def scan_main_file(
    table: RawTable,
    options: ColumnOptions,
    settings: Settings,
    executor: Executor | None,
    target_needed: bool,
) -> tuple[Inference, Scan]:
    numeric = options.numeric if options.target is None else {options.target, *options.numeric}
    cells, readers = take_sample(table, wanted_as_text(table, options), numeric)
    if not len(cells.numbers):
        raise no_rows()
    typed = type_columns(table, cells, options, settings)
    rules = {at: each.rule for at, each in enumerate(typed)}
    values = convert(cells, rules.values())
    subtotals = find_subtotals(values, rules.values(), options.categorical, len(readers) > 1)
    profiles = profile_columns(values, rules)
    infer = partial(infer_schema, table, typed, options, settings, subtotals)
    if len(readers) == 1:
        found = infer(profiles, target_needed)
        gathered = gather(values, found.schema, profiles)
        return found, Scan(table, found.schema, gathered, readers, values)

    # The sample nearly always leads to the same schema as all rows do, so one pass is enough.
    sampled = len(values.numbers)
    del cells, values
    try:
        guess = infer(profiles, target_needed=False).schema
    except InputError:  # all rows may yet settle what the sample could not
        guess = Schema(rules, None, (), {}, 0, (), subtotals)
    gathered = _one_pass(readers, guess, rules, profiles, executor, options.drop)
    found = infer(gathered.profiles, target_needed)
    if found.schema != guess:
        del gathered
        gathered = _one_pass(readers, found.schema, rules, profiles, executor, options.drop)
    return found, Scan(table, found.schema, gathered, readers, None, sampled)


def scan_test_file(
    table: RawTable, schema: Schema, target: int, settings: Settings, executor: Executor | None
) -> Scan:
    needed = [*sorted({*schema.features, *schema.split.values()}), target]
    rules = [schema.rules[at] for at in needed]
    places = find_columns(table, rules[:-1], rules[-1])
    if len(places) < len(rules):
        raise InputError(
            f"{table.name} lacks the target {rules[-1].name!r}, so nothing can be scored on it. "
            "To predict its rows, run the study without --test-file, then `reportgen predict`."
        )
    labels = frozenset(
        place
        for rule, place in zip(rules, places, strict=True)
        if is_read_as_text(rule) or rule.position == schema.split.get("group")
    )
    cells, readers = take_sample(table, labels)
    fitted = fit_rules(table, cells, places, rules, replace(settings, na=()))
    own_rules = dict(zip(needed, fitted, strict=True))
    values = convert(cells, fitted)
    spared = frozenset(own_rules[at].position for at in schema.subtotals.spared & {*needed})
    subtotals = find_subtotals(values, fitted, spared, len(readers) > 1)
    own = replace(schema, rules=own_rules, subtotals=subtotals)
    profiles = profile_columns(values, own.rules)
    if len(readers) == 1:
        return Scan(table, own, gather(values, own, profiles), readers, values)
    return Scan(table, own, _one_pass(readers, own, own.rules, profiles, executor), readers)


def _one_pass(
    readers: list[BlockReader],
    schema: Schema,
    typed: dict[int, ColumnRule],
    usual: dict[int, ColumnProfile],
    executor: Executor | None,
    ignored: frozenset[int] = frozenset(),
) -> Gathered:
    """`typed` are the rules before any code was found, and `usual` the sample's profiles."""
    used = {*schema.features, *schema.split.values(), schema.target}
    checked = [at for at in usual if at in used or not (usual[at].filled or at in ignored)]
    total: Gathered | None = None
    with nullcontext(executor) if executor else ThreadPoolExecutor(THREADS) as pool:
        for block in pool.map(partial(_gather_block, schema, typed), readers):
            row = total.rows if total else 0
            for at in checked:
                _refuse_contradiction(typed[at], block.profiles[at], usual[at], row)
            total = total + block if total else block
    assert total
    return total


def _gather_block(schema: Schema, typed: dict[int, ColumnRule], reader: BlockReader) -> Gathered:
    values = convert(reader.cells(), typed.values())
    return gather(values, schema, profile_columns(values, typed))


def _refuse_contradiction(
    rule: ColumnRule, found: ColumnProfile, usual: ColumnProfile, row: int
) -> None:
    strays, expected = found.anomalies.strays, usual.anomalies.strays
    usual_share = expected / max(usual.filled + expected, 1)
    if strays > 5 + (found.filled + strays) * max(0.05, 2 * usual_share):
        raise InputError(
            f"Column {rule.name!r} was taken to be {rule.kind} from a sample of the rows, but "
            f"{strays:,} cells after data row {row:,} cannot be read so. Write it "
            "one way throughout, or name it in --categorical or --drop, or its gaps in --na."
        )
