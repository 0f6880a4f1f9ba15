"""Everything that is decided about the columns before their rows are gathered."""

from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from reportgen.data.columns.codes import names_a_code
from reportgen.data.columns.kinds import (
    STEPS,
    STEPS_WITHOUT_CODES,
    Conventions,
    Step,
    Typed,
    number_style,
    type_column,
    with_missing,
)
from reportgen.data.columns.options import ColumnOptions
from reportgen.data.columns.profile import ColumnProfile, find_codes
from reportgen.data.columns.retype import retype_column
from reportgen.data.columns.roles import Column, assign_roles, find_entities
from reportgen.data.columns.subtotals import Subtotals
from reportgen.data.columns.target import as_target, guess_target, target_by_name
from reportgen.data.columns.values import convert
from reportgen.data.files.cells import Cells, Text
from reportgen.data.files.table import RawTable
from reportgen.data.limits import MAX_CLASSES
from reportgen.data.notation.dates import numeric_layouts
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule, Role
from reportgen.settings import Settings, flag


@dataclass(frozen=True)
class Schema:
    """What to gather from each block. Equal schemas gather the same."""

    rules: dict[int, ColumnRule]  # by place in the main file, as the other fields give columns
    target: int | None
    features: tuple[int, ...]
    split: dict[str, int]
    test_value: float = field(compare=False)  # NaN selects the gaps
    entities: tuple[int, ...]
    subtotals: Subtotals


@dataclass(frozen=True)
class Inference:
    schema: Schema
    columns: list[Column]
    roles: list[tuple[Role, str]]
    target_guess: str | None
    obstacle: InputError | None  # why there is no target


def wanted_as_numbers(table: RawTable, options: ColumnOptions) -> frozenset[int]:
    """The columns whose numbers are never codes: the likely target is one of them."""
    target = options.target
    if target is None:
        free = {
            at: name for at, name in enumerate(table.names()) if at not in options.never_guessed
        }
        last = max((at for at in free if table.header[at] or table.headerless), default=None)
        last = None if last is None or names_a_code(free[last]) else last
        target = (target_by_name(free, min(free, default=None)) or (last,))[0]
    places = (target, *map(options.split.get, ("time", "weights", "exposure")))
    measured = target if options.task in ("regression", "counts") else None
    nominal = {at for at, declared in table.labelled.items() if declared and at != measured}
    wanted = (at for at in places if at is not None and at not in nominal)
    return options.numeric.union(wanted) - options.categorical


def wanted_as_text(table: RawTable, options: ColumnOptions) -> frozenset[int]:
    coded = {*table.labelled, *(at for at, name in enumerate(table.names()) if names_a_code(name))}
    grouped = [options.split["group"]] if "group" in options.split else []
    return options.categorical.union(grouped, coded - wanted_as_numbers(table, options))


def type_columns(
    table: RawTable, cells: Cells, options: ColumnOptions, settings: Settings
) -> list[Typed]:
    conventions = Conventions(table.decimal, settings.date_order, table.parser_decimal)
    numbers = wanted_as_numbers(table, options)
    listed = cells.categories - {*options.split.values(), *options.numeric}
    if options.target in listed:  # its type may be only a way to store a few measured values
        many = len(cells.texts[options.target].cells) > MAX_CLASSES + 1
        listed -= {options.target} if many or options.task in ("regression", "counts") else set()
    aliases: dict[int, tuple[str, ...]] = {}
    for alias, at in table.aliases.items():
        aliases[at] = (*aliases.get(at, ()), alias)

    def type_one(at: int, name: str, conventions: Conventions) -> Typed:
        blank = ColumnRule(
            name=name,
            kind="numeric",
            position=at,
            headerless_width=len(table.header) if table.headerless else 0,
            aliases=aliases.get(at, ()),
            codes=() if settings.keep_codes else table.codes.get(at, ()),
        )
        steps: list[Step] = STEPS_WITHOUT_CODES if at in numbers else STEPS
        if at in listed or at in options.categorical:
            steps = []
        elif at in options.numeric:
            steps = [number_style]
        column = type_column(cells, with_missing(blank, options.missing, at), conventions, steps)
        return column._replace(doubt=table.doubts[at]) if at in table.doubts else column

    typed = [type_one(at, name, conventions) for at, name in enumerate(table.names())]
    # The columns that show their order of day and month settle others that are written alike.
    shown = [each.rule for each in typed if each.rule.date_order and not each.doubt]
    orders = {rule.date_order for rule in shown}
    layouts = numeric_layouts([format for rule in shown for format in rule.date_formats])
    if len(orders) == 1 and not settings.date_order:
        settled = replace(conventions, date_order=orders.pop())
        for at, each in enumerate(typed):
            if each.doubt and each.rule.date_order:
                again = type_one(at, each.rule.name, settled)
                alike = numeric_layouts(again.rule.date_formats) & layouts
                typed[at] = again if alike and not again.doubt else each
    return typed


def infer_schema(
    table: RawTable,
    typed: list[Typed],
    options: ColumnOptions,
    settings: Settings,
    subtotals: Subtotals,
    profiles: dict[int, ColumnProfile],
    target_needed: bool,
) -> Inference:
    columns = []
    for at, codes in enumerate(find_codes(profiles.values())):
        codes = () if settings.keep_codes or at == options.split.get("group") else codes
        own = typed[at]
        if codes:
            own = own._replace(rule=structs.replace(own.rule, codes=own.rule.codes + codes))
        unnamed = not table.headerless and not table.header[at].strip()
        columns.append(Column(own, profiles[at], unnamed, codes))
    target, guess, obstacle = options.target, None, None
    try:
        if target is None:
            target, guess = guess_target(columns, options)
        columns[target] = as_target(columns[target], options)
    except InputError as error:
        if target_needed or options.target is not None:
            raise
        target, guess, obstacle = None, None, error
    for option in ("weights", "exposure", "time"):
        kinds = ["numeric", "date"] if option == "time" else ["numeric"]
        if (
            option in options.split
            and (rule := columns[options.split[option]].rule).kind not in kinds
        ):
            wanted = "numbers or dates such as 2024-01-31" if option == "time" else "numbers"
            raise InputError(f"{flag(option)} needs {wanted}, which {rule.name!r} does not hold.")
    roles = assign_roles(columns, options, target)
    rules = {at: column.rule for at, column in enumerate(columns)}
    where = options.split.get("test_where")
    schema = Schema(
        rules=rules,
        target=target,
        features=tuple(at for at, (role, _) in enumerate(roles) if role == "feature"),
        split=options.split,
        test_value=np.nan if where is None else _value_of(options.test_value, rules[where]),
        entities=() if "group" in options.split else tuple(find_entities(columns, roles)),
        subtotals=subtotals,
    )
    return Inference(schema, columns, roles, guess, obstacle)


def _value_of(text: str, rule: ColumnRule) -> float:
    """The value of --test-where as the column's cells are converted."""
    cells = Cells(np.empty((1, 1)), {0: Text(np.zeros(1, np.int32), [text])})
    typed = retype_column(
        cells,
        0,
        structs.replace(rule, small=rule.small or rule.unit == "%"),
        Conventions(".", None),
    )
    values = convert(cells, [typed.rule])
    if typed.doubt or values.anomalies[0].strays:
        raise InputError(
            f"--test-where: {text!r} is not a value that the {rule.kind} column {rule.name!r} "
            "can hold. Give one of its values."
        )
    return float(values.numbers[0, 0])
