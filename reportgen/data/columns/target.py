"""Which column is the target, and whether its cells suit the task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from reportgen.data.columns.kinds import gaps_among_numbers
from reportgen.data.columns.options import ColumnOptions
from reportgen.data.columns.roles import Column, has_data, refuse_doubt, why_unusable
from reportgen.data.columns.values import label_hashes
from reportgen.data.limits import MAX_CLASSES
from reportgen.data.notation.numbers import read_number
from reportgen.data.notation.spelling import GAPS, GAPS_AMONG_NUMBERS, normalize
from reportgen.errors import InputError
from reportgen.text import listed, quoted

_CLASS_NAMES = ("class", "label", "y")


class TargetNeeded(InputError):
    """No target was named, and none could be guessed."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


def target_by_name(names: dict[int, str], first: int | None) -> tuple[int, str] | None:
    """`names` are those of the columns that could be the target, by place."""
    for at, name in names.items():
        if name.casefold() == "target":
            return at, "it is named target"
    for place, end in [("last", max(names, default=None)), ("first", first)]:
        if end is not None and normalize(names[end]) == "y":
            return end, f"it is the {place} column and is named y"
    return None


def guess_target(columns: list[Column], options: ColumnOptions) -> tuple[int, str]:
    """The target's place and the reason for taking it."""
    named = options.never_guessed
    free = [
        column
        for at, column in enumerate(columns)
        if at not in named and not options.insists_on(at) and has_data(column)
    ]
    first = next((column.rule.position for column in free[:2] if not why_unusable(column)), None)
    if found := target_by_name({each.rule.position: each.rule.name for each in free}, first):
        return found
    usable = {
        each.rule.position: each
        for each in free
        if not why_unusable(each)
        and (each.rule.kind == "numeric" or 2 <= _class_count(each) <= MAX_CLASSES)
    }
    # A last column that is asked for as a feature says nothing about the one before it.
    last = max((at for at, c in enumerate(columns) if at not in named and has_data(c)), default=0)
    doubtful = bool(free) and free[-1].rule.kind == "numeric" and bool(free[-1].doubt)
    ends_in_numbers = doubtful or (last in usable and not usable[last].is_labels)
    # Beside a last column of numbers, one named class is as likely a feature.
    if options.task == "classes" or not ends_in_numbers:
        for at, column in reversed(usable.items()):
            is_classes = column.is_labels or column.profile.count == 2 or options.task == "classes"
            if is_classes and (name := normalize(column.rule.name)) in _CLASS_NAMES:
                return at, f"it is named {name}"
    if ends_in_numbers or (last in usable and options.task == "classes"):
        return free[-1].rule.position, "it is the last column"
    if last in usable and _class_count(usable[last]) == 2:
        return last, "it is the last column and has two values"
    names = [column.rule.name for column in usable.values()]
    if not names:
        raise TargetNeeded(
            "No column holds numbers or a few classes to predict. "
            "`reportgen inspect` shows how the file was read."
        )
    raise TargetNeeded(
        f"Name the column to predict with --target: {listed(map(repr, names), 30, 'or')}.", names
    )


def as_target(column: Column, options: ColumnOptions) -> Column:
    """The column as it is read for the task, if it can be the target."""
    name = column.rule.name
    if column.rule.kind == "date":
        raise InputError(
            f"The target {name!r} holds dates, not numbers or classes. "
            "Name another column with --target, or read its codes as numbers with --numeric."
        )
    refuse_doubt(column.typed)
    if not column.profile.filled:
        raise InputError(
            f"The target {name!r} holds no numbers or labels. Name another column with --target."
        )
    if not column.is_labels:
        return column
    words = _words(column)
    if words and len(_labels(column)) > len(words) + 1 and options.task != "classes":
        raise InputError(
            f"The target {name!r} mixes numbers with words. If the words mean that a value is "
            "missing, name them in --na. If every value is a class, give --task classes."
        ).noting(f"It holds {listed(map(quoted, words), 3)}.")
    rule = structs.replace(column.rule, missing=column.rule.missing + _gaps(column))
    return replace(column, typed=column.typed._replace(rule=rule))


def _labels(column: Column) -> list[str]:
    gaps = gaps_among_numbers(column.rule)
    return [cell for cell in column.typed.cells if normalize(cell) not in gaps]


def _words(column: Column) -> list[str]:
    numbers = ((cell, read_number(cell)) for cell in _labels(column))
    return [cell for cell, number in numbers if not number or number.unit or number.bound]


def _gaps(column: Column) -> tuple[str, ...]:
    """Cells that a feature would keep as a level, but that are no class to predict."""
    labels, words = _labels(column), _words(column)
    if len(labels) > 1 and not words:
        gaps = sorted(GAPS_AMONG_NUMBERS - GAPS)
    else:
        regions = len(labels) > 1 and all(len(each) == 2 and each.isupper() for each in labels)
        gaps = ["missing"] if regions else ["NA", "missing"]  # beside EU, NA is North America
    known = column.profile.distinct
    hashes = label_hashes(gaps, (), column.rule.match)
    return tuple(np.array(gaps)[np.isin(hashes, [] if known is None else known)].tolist())


def _class_count(column: Column) -> int:
    return column.profile.count - len(_gaps(column)) if column.is_labels else 0
