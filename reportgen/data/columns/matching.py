"""Finding a study's columns in a further file."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.data.columns.kinds import Conventions, with_missing
from reportgen.data.columns.options import Names
from reportgen.data.columns.retype import retype_column
from reportgen.data.columns.roles import refuse_doubt
from reportgen.data.files.cells import Cells
from reportgen.data.files.formats import naming_file
from reportgen.data.files.sources import DataSource, open_source
from reportgen.data.files.table import Expected, RawTable
from reportgen.data.notation.spelling import normalize
from reportgen.errors import InputError, suggest
from reportgen.records.data import ColumnRule
from reportgen.settings import Settings
from reportgen.text import listed


def open_like(
    source: DataSource, rules: Sequence[ColumnRule], settings: Settings, every_row: bool = False
) -> RawTable:
    """Open a file that should have the columns of `rules`, which helps to find its header."""
    names = frozenset(normalize(rule.name) for rule in rules)
    aliases = frozenset(normalize(alias) for rule in rules for alias in rule.aliases)
    return open_source(source, settings, Expected(names, aliases, every_row))[0]


def find_columns(table: RawTable, needed: Sequence[ColumnRule], target: ColumnRule) -> list[int]:
    """The places of the needed columns, then of the target if it is there."""
    width, trained_width = len(table.header), target.headerless_width
    unnamed = table.headerless or table.header == list(map(str, range(width)))
    if trained_width and unnamed:
        if width == trained_width:
            return [rule.position for rule in (*needed, target)]
        if width == trained_width - 1:
            return [rule.position - (rule.position > target.position) for rule in needed]
        raise InputError(
            f"{table.name} has {width} columns and no header. Give the {trained_width} columns of "
            "the study's data in their order, with or without the target, or name them "
            "column_1, column_2, ..."
        )
    names = Names(table.names(), table.aliases)
    exact = {rule.name for rule in (*needed, target)}
    places = []
    for rule in (*needed, target):
        at = next(
            (at for at in map(names.find, (rule.name, *rule.aliases)) if at is not None), None
        )
        # A column Y cannot stand in for y when the study has both.
        is_other = at is not None and names.names[at] != rule.name and names.names[at] in exact
        places.append(None if is_other else at)
    if absent := [rule.name for rule, at in zip(needed, places, strict=False) if at is None]:
        spare = [name for at, name in enumerate(names.names) if at not in places]
        advice = " Add a header row with the columns' names." if table.headerless else ""
        raise InputError(
            f"{table.name} lacks the column{'s' * (len(absent) > 1)} "
            f"{listed(map(repr, absent), 12)}."
            f"{advice or suggest(absent[0], spare) or ' Add what is missing; cells may be empty.'}"
        )
    return [at for at in places if at is not None]


def fit_rules(
    table: RawTable,
    cells: Cells,
    places: list[int],
    rules: Sequence[ColumnRule],
    settings: Settings,
) -> list[ColumnRule]:
    """The rules as they apply to this table."""
    conventions = Conventions(table.decimal, settings.date_order, table.parser_decimal)
    missing = Names(table.names(), table.aliases).missing_values(settings.na)
    fitted = []
    for at, rule in zip(places, rules, strict=True):
        typed = retype_column(cells, at, with_missing(rule, missing, at), conventions)
        with naming_file(table.name):
            refuse_doubt(typed)
        fitted.append(typed.rule)
    return fitted


def open_test_file(
    source: DataSource, features: Sequence[ColumnRule], target: ColumnRule, settings: Settings
) -> RawTable:
    """The reading options are meant for the main file, so they apply only if they suit this one."""
    try:
        table = open_like(source, features, settings)
        find_columns(table, features, target)
    except InputError:
        unset = replace(settings, sheet=None, header_row=None, sep=None, encoding=None)
        return open_like(source, features, unset)
    return table
