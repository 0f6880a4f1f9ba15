"""The columns that the options name."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.data.files.table import RawTable
from reportgen.data.notation.spelling import column_name, normalize
from reportgen.errors import InputError, suggest
from reportgen.records.keys import TaskName
from reportgen.settings import Settings, flag
from reportgen.text import listed


def _loose(name: str) -> str:
    return re.sub(r"[\s_.-]", "", normalize(name))


class Names:
    """Finds a column by its exact name or, failing that, whatever its case and spacing."""

    def __init__(self, names: Sequence[str], aliases: Mapping[str, int] | None = None) -> None:
        self.names, self._aliases = list(names), aliases or {}
        self._exact = {name: index for index, name in enumerate(names)}

    @cached_property
    def _similar(self) -> list[dict[str, list[int]]]:
        tables: list[dict[str, list[int]]] = [{}, {}]
        for table, form in zip(tables, (normalize, _loose), strict=True):
            for index, name in enumerate(self.names):
                table.setdefault(form(name), []).append(index)
        for alias, index in self._aliases.items():
            tables[1].setdefault(_loose(alias), [index])
        return tables

    def find(self, name: str) -> int | None:
        if (exact := self._exact.get(name, self._exact.get(column_name(name)))) is not None:
            return exact
        matches = self._similar[0].get(normalize(name)) or self._similar[1].get(_loose(name), [])
        if len(matches) > 1:
            options = " or ".join(repr(self.names[index]) for index in matches)
            raise InputError(f"{name!r} could be the column {options}. Spell it exactly.")
        return matches[0] if matches else None

    def require(self, name: str, option: str) -> int:
        if (index := self.find(name)) is None:
            raise self.unknown(name, option)
        return index

    def unknown(self, name: str, option: str) -> InputError:
        hint = suggest(name, self.names) or f" The columns are {listed(map(repr, self.names), 12)}."
        return InputError(f"{flag(option)}: there is no column {name!r}.{hint}")

    def require_all(self, items: Sequence[str], option: str) -> frozenset[int]:
        names = self.rejoined(items, lambda text: self.find(text) is not None)
        return frozenset(self.require(name, option) for name in names if name.strip())

    def condition(self, text: str) -> tuple[int, str] | None:
        """The column and the value of COLUMN=VALUE, either of which may hold an equals sign."""
        cuts = (at for at, character in enumerate(text) if character == "=" and at)
        found = ((self.find(text[:cut]), text[cut + 1 :]) for cut in cuts)
        return next(((at, value) for at, value in found if at is not None), None)

    def missing_values(self, items: Sequence[str]) -> dict[int | None, tuple[str, ...]]:
        """The values of --na by column. Those under None hold for every column."""
        values: dict[int | None, tuple[str, ...]] = {}

        def is_one(text: str) -> bool:
            found = self.condition(text)
            return found is not None and "," not in found[1]

        for item in self.rejoined(items, is_one):
            at, value = self.condition(item) or (None, item)
            if at is None and re.match(r"\s*\w.*=", item):  # <=0 is a value
                self.require(item.rpartition("=")[0], "na")
            values[at] = (*values.get(at, ()), value)
        return values

    def rejoined(self, items: Sequence[str], is_one: Callable[[str], bool]) -> Iterator[str]:
        """A list arrives split at commas, so neighbours may together be one name."""
        longest, start = max(name.count(",") for name in self.names) + 1 if items else 1, 0
        while start < len(items):
            stops = range(min(start + longest, len(items)), start + 1, -1)
            stop = next((at for at in stops if is_one(",".join(items[start:at]))), start + 1)
            yield ",".join(items[start:stop])
            start = stop


@dataclass(frozen=True)
class ColumnOptions:
    """Columns are given by their place in the file."""

    target: int | None
    task: TaskName | None  # if the options settle it
    features: frozenset[int]
    drop: frozenset[int]
    categorical: frozenset[int]
    numeric: frozenset[int]
    keep: frozenset[int]
    missing: dict[int | None, tuple[str, ...]]
    never_guessed: frozenset[int]  # as the target
    split: dict[str, int]  # by option: weights, exposure, group, time, test_where
    test_value: str
    calendar: bool  # then a date that orders the rows is a feature too

    def insists_on(self, column: int) -> bool:
        return column in self.features or column in self.categorical or column in self.keep


def resolve_options(table: RawTable, settings: Settings) -> ColumnOptions:
    column_names = table.names()
    names = Names(column_names, table.aliases)
    split = {
        option: names.require(name, option)
        for option in ("weights", "exposure", "group", "time")
        if (name := getattr(settings, option)) is not None
    }
    value = ""
    if condition := settings.test_where:
        if not (found := names.condition(condition)):
            raise names.unknown(condition[: condition.index("=", 1)], "test_where")
        split["test_where"], value = found
    lists = {
        option: names.require_all(getattr(settings, option), option)
        for option in ("features", "drop", "categorical", "numeric", "keep")
    }
    target = None if settings.target is None else names.require(settings.target, "target")
    others = {option: frozenset([split[option]]) for option in split if option != "test_where"}
    for option, columns in (lists | others).items():
        if target is not None and target in columns and option not in ("numeric", "categorical"):
            raise InputError(
                f"{column_names[target]!r} is the target, so {flag(option)} cannot name it. "
                "Leave it out there."
            )
    for option, other in [("features", "drop"), ("keep", "drop"), ("numeric", "categorical")]:
        if both := sorted(lists[option] & lists[other]):
            raise InputError(
                f"{flag(option)} and {flag(other)} both name {column_names[both[0]]!r}. "
                "Leave it out of one."
            )
    task = _task(settings, target in lists["numeric"], target in lists["categorical"])
    if task == "classes" and target is not None and target not in lists["numeric"]:
        lists["categorical"] |= {target}
    return ColumnOptions(
        target=target,
        task=task,
        split=split,
        test_value=value,
        calendar=settings.uses_calendar,
        missing=names.missing_values(settings.na),
        never_guessed=table.keys.union(split.values(), lists["drop"]),
        **lists,
    )


def _task(settings: Settings, numeric: bool, categorical: bool) -> TaskName | None:
    """`numeric` and `categorical` say whether those options name the target."""
    task = "counts" if settings.exposure else "regression" if settings.log_target else settings.task
    if categorical and task not in (None, "classes"):
        raise InputError(
            f"--categorical names the target, which makes it classes, but the task is {task}. "
            "Leave it out there."
        )
    return task or ("classes" if categorical else "regression" if numeric else None)
