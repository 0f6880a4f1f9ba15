"""Everything that is decided about the columns before their rows are gathered."""

from dataclasses import dataclass, field, replace

import numpy as np
from msgspec import structs

from reportgen.data.cells import Cells, Text
from reportgen.data.choices import Choices
from reportgen.data.labels import names_a_code
from reportgen.data.profile import Profile, find_codes
from reportgen.data.retype import retype_column
from reportgen.data.roles import (
    Column,
    TargetNeeded,
    assign_roles,
    check_target,
    find_entities,
    guess_target,
    target_by_name,
)
from reportgen.data.rules import (
    STEPS,
    STEPS_WITHOUT_CODES,
    Conventions,
    Step,
    Typed,
    number_style,
    type_column,
    with_missing,
)
from reportgen.data.table import Table
from reportgen.data.values import convert
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule, Role
from reportgen.settings import Settings, flag


@dataclass(frozen=True)
class Recipe:
    """What to gather from each block. Equal recipes gather the same."""

    rules: tuple[ColumnRule, ...]  # of every column; the other fields index into these
    target: int | None
    features: tuple[int, ...]
    split: dict[str, int]
    test_value: float = field(compare=False)  # NaN selects the gaps
    entities: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    columns: list[Column]
    roles: list[tuple[Role, str]]
    target_guess: str | None
    codes: list[tuple[float, ...]]  # the missing-value codes that were found, not given


def wanted_as_numbers(table: Table, choices: Choices) -> frozenset[int]:
    """The columns whose numbers are never codes: the likely target is one of them."""
    target = choices.target
    if target is None:
        free = {
            at: name for at, name in enumerate(table.names()) if at not in choices.never_guessed
        }
        last = max((at for at in free if table.header[at] or table.headerless), default=None)
        last = None if last is None or names_a_code(free[last]) else last
        target = (target_by_name(free, min(free, default=None)) or (last,))[0]
    places = (target, choices.split.get("time"), choices.split.get("weights"))
    wanted = (at for at in places if at is not None and not table.labelled.get(at))
    return choices.numeric.union(wanted) - choices.categorical


def wanted_as_text(table: Table, choices: Choices) -> frozenset[int]:
    coded = {*table.labelled, *(at for at, name in enumerate(table.names()) if names_a_code(name))}
    grouped = [choices.split["group"]] if "group" in choices.split else []
    return choices.categorical.union(grouped, coded - wanted_as_numbers(table, choices))


def type_columns(table: Table, cells: Cells, choices: Choices, settings: Settings) -> list[Typed]:
    conventions, numbers = Conventions.of(table, settings), wanted_as_numbers(table, choices)
    listed = cells.categories - {choices.target, *choices.split.values(), *choices.numeric}
    aliases: dict[int, tuple[str, ...]] = {}
    for alias, at in table.aliases.items():
        aliases[at] = (*aliases.get(at, ()), alias)
    typed = []
    for at, name in enumerate(table.names()):
        blank = ColumnRule(
            name=name,
            kind="numeric",
            position=at,
            headerless_width=len(table.header) if table.headerless else 0,
            aliases=aliases.get(at, ()),
            codes=() if settings.keep_codes else table.codes.get(at, ()),
        )
        steps: list[Step] = STEPS_WITHOUT_CODES if at in numbers else STEPS
        if at in listed or at in choices.categorical:
            steps = []
        elif at in choices.numeric:
            steps = [number_style]
        column = type_column(cells, with_missing(blank, choices.missing, at), conventions, steps)
        typed.append(column._replace(doubt=table.doubts[at]) if at in table.doubts else column)
    return typed


def make_plan(
    table: Table,
    typed: list[Typed],
    profiles: list[Profile],
    choices: Choices,
    settings: Settings,
    target_needed: bool,
) -> Plan:
    codes = [() if settings.keep_codes else found for found in find_codes(profiles)]
    if "group" in choices.split:
        codes[choices.split["group"]] = ()
    columns = [
        Column(
            own._replace(rule=structs.replace(own.rule, codes=own.rule.codes + found))
            if found
            else own,
            profile,
            unnamed=not table.headerless and not name.strip(),
        )
        for own, profile, found, name in zip(typed, profiles, codes, table.header, strict=True)
    ]
    target, guess = choices.target, None
    try:
        if target is None:
            target, guess = guess_target(columns, choices)
        check_target(columns[target])
    except InputError as error:
        if target_needed or (choices.target is not None and not isinstance(error, TargetNeeded)):
            raise
        target = guess = None
    for option, kinds in [("weights", ["numeric"]), ("time", ["numeric", "date"])]:
        if (
            option in choices.split
            and (rule := columns[choices.split[option]].rule).kind not in kinds
        ):
            wanted = "numbers" if option == "weights" else "numbers or dates such as 2024-01-31"
            raise InputError(f"{flag(option)} needs {wanted}, which {rule.name!r} does not hold.")
    roles = assign_roles(columns, choices, target)
    rules = tuple(column.rule for column in columns)
    where = choices.split.get("test_where")
    recipe = Recipe(
        rules=rules,
        target=target,
        features=tuple(at for at, (role, _) in enumerate(roles) if role == "feature"),
        split=choices.split,
        test_value=np.nan if where is None else _value_of(choices.test_value, rules[where]),
        entities=() if "group" in choices.split else tuple(find_entities(columns, roles)),
    )
    return Plan(recipe, columns, roles, guess, codes)


def _value_of(text: str, rule: ColumnRule) -> float:
    """The value of --test-where as the column's cells are converted."""
    cells = Cells(np.empty((1, 1)), {0: Text(np.zeros(1, np.int32), [text])})
    typed = retype_column(
        cells, 0, structs.replace(rule, small=rule.unit == "%"), Conventions(".", None)
    )
    values = convert(cells, [typed.rule])
    if typed.doubt or values.odd[0].strays:
        raise InputError(
            f"--test-where: {text!r} is not a value that the {rule.kind} column {rule.name!r} "
            "can hold. Give one of its values."
        )
    return float(values.numbers[0, 0])


def recipe_for_other_file(recipe: Recipe, rules: dict[int, ColumnRule]) -> Recipe:
    """The same columns at their places in another file. Only `rules` are read from it."""
    return replace(
        recipe,
        rules=tuple(rules.get(at, _absent(rule)) for at, rule in enumerate(recipe.rules)),
    )


def _absent(rule: ColumnRule) -> ColumnRule:
    return ColumnRule(name=rule.name, kind="text", position=-1)
