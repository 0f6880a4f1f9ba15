"""The task, and the target's values as that task takes them, once all rows are gathered."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.blocks.column_record import with_levels
from reportgen.data.blocks.gather import Tally
from reportgen.data.columns.values import level_indexes
from reportgen.data.limits import MAX_CLASSES
from reportgen.data.notation.numbers import numbers_if_all
from reportgen.data.notation.spelling import normalize
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule
from reportgen.records.keys import TaskName
from reportgen.text import counted, listed, quoted

_YES = {"1", "yes", "y", "true", "t", "positive", "pos", "+"}
_YES |= {"ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "verdadero"}


class Response(NamedTuple):
    task: TaskName
    rule: ColumnRule
    y: Floats
    notes: tuple[str, ...] = ()


class Observed(NamedTuple):
    """The target among the rows used. A label is still its hash."""

    rule: ColumnRule
    values: Floats
    tally: Tally
    is_test: Flags
    value_labels: Mapping[Any, str]
    strings: bool  # as in `ColumnRule`


def response_of(target: Observed, task: TaskName | None, positive: str | None) -> Response:
    """`task` is the one that the options ask for, if any."""
    rule, y = target.rule, target.values
    if task == "counts":
        _check_counts(rule, y)
        return Response(task, rule, y)
    if rule.kind == "category" or task == "classes" or (task is None and _has_two_values(target)):
        return _as_classes(target, task or "classes", positive)
    if positive is not None:
        raise InputError(
            f"--positive needs a target of two classes, and {rule.name!r} is read as a number. "
            "Leave the option out, or name another column with --target."
        )
    return Response("regression", rule, y)


def _has_two_values(target: Observed) -> bool:
    if (known := target.tally.distinct) is None:
        return False
    # Test rows that are coded 1 and 2 for 0 and 1 must be refused, not turn it into regression.
    training = target.values[~target.is_test]
    return len(known) == 2 or (len(known) <= 4 < len(training) and len(np.unique(training)) == 2)


def _check_counts(rule: ColumnRule, y: Floats) -> None:
    if rule.kind != "numeric":
        raise InputError(
            f"The target {rule.name!r} holds labels, not counts. Leave out --task and --exposure "
            "to predict its classes, or name a column of counts with --target."
        )
    if wrong := int((y < 0).sum()):
        fault, step = "negative", f"If that is a code for missing, give --na={y.min():g}"
    elif wrong := int((y != np.rint(y)).sum()):
        fault, step = "fractional", "For a rate, predict the count and name its --exposure"
    else:
        return
    raise InputError(
        f"Counts are whole numbers from 0, but the target {rule.name!r} is {fault} in "
        f"{counted(wrong, 'row')}. {step}; otherwise use --task regression, without --exposure."
    )


def _as_classes(target: Observed, task: TaskName, positive: str | None) -> Response:
    _check_class_count(target, task)
    name = target.rule.name
    spellings, codes = _classes(target)
    labels = [each[0] for each in spellings]
    sizes = np.bincount(codes[~target.is_test], minlength=len(labels))
    if unseen := [quoted(label) for label, size in zip(labels, sizes, strict=True) if not size]:
        raise InputError(
            f"Only the test rows have {listed(unseen)} in {name!r}, so no model can learn to "
            "predict that. Spell the classes alike throughout, or leave those rows out with "
            "--na COLUMN=VALUE. For a measurement, give --task regression."
        )
    notes: tuple[str, ...] = ()
    if len(labels) == 2:
        event, why = _event(spellings, sizes, positive, name)
        if event == 0:
            labels, codes = labels[::-1], 1 - codes
        role = "is the event" if task == "classes" else "counts as 1"
        notes = (f"{quoted(labels[1])} {role}, since {why}",)
    elif positive is not None:
        raise InputError(
            f"--positive needs a target of two classes, and {name!r} has {len(labels)}: "
            f"{listed(map(quoted, labels))}. Leave the option out, or merge classes in the file."
        )
    rule = structs.replace(
        target.rule, kind="category", levels=tuple(labels), strings=target.strings
    )
    return Response(task, rule, codes.astype(float), notes)


def _check_class_count(target: Observed, task: TaskName) -> None:
    name, known = target.rule.name, target.tally.distinct
    count = len(np.unique(target.values) if known is None else known)
    if count > MAX_CLASSES or count == len(target.values) > 2:
        raise InputError(
            f"The target {name!r} has {count:,} different values in {len(target.values):,} rows. "
            f"A study takes up to {MAX_CLASSES} classes, with several rows in each. Merge rare "
            "classes in the file, or name another column with --target. For a measurement, give "
            "--task regression."
        )
    if count == 1:
        raise InputError(
            f"The target {name!r} has the same class in every row, so there is nothing to tell "
            "apart. Add rows of another class, or name another column with --target."
        )
    if task == "regression" and count > 2:
        raise InputError(
            f"The target {name!r} holds {count} labels, but regression predicts a number. Give "
            "--task classes, without --log-target, or name a numeric column with --target."
        )


def _classes(target: Observed) -> tuple[list[tuple[str, ...]], Integers]:
    """The sorted classes, each as its label and any code behind it, and each row's index."""
    spellings: list[tuple[str, ...]]
    if target.rule.kind == "numeric":
        numbers, codes = np.unique(target.values + 0.0, return_inverse=True)
        written = {each: np.format_float_positional(each, trim="-") for each in numbers.tolist()}
        spellings = [(target.value_labels.get(each, text), text) for each, text in written.items()]
    else:
        rule = with_levels(target.rule, target.tally)
        codes, merges = level_indexes(target.values, rule), rule.match == "normalized"
        spellings = [(re.sub(r"^(-?\d+)\.00?$", r"\1", s) if merges else s,) for s in rule.levels]
    order = np.argsort(numbers_if_all([each[0] for each in spellings]), kind="stable")
    return [spellings[at] for at in order], order.argsort()[codes]


def _event(
    spellings: list[tuple[str, ...]], sizes: Integers, positive: str | None, name: str
) -> tuple[int, str]:
    """Which of two classes is the event, and why."""
    if positive is not None:
        for form in (str, normalize):
            named = [form(positive) in map(form, each) for each in spellings]
            if sum(named) == 1:
                return named.index(True), "--positive names it"
        classes = " or ".join(quoted(each[0]) for each in spellings)
        raise InputError(f"--positive: {name!r} has no class {positive!r}. Give {classes}.")
    for part in (0, -1):  # the label, and then its code: a survey may have 1 for no
        says_yes = [normalize(each[part]) in _YES for each in spellings]
        if sum(says_yes) == 1:
            return says_yes.index(True), "it is written as yes, true or 1"
    if sizes[0] == sizes[1]:
        return 1, "the classes are equally common and it sorts last"
    return int(sizes.argmin()), "it is the rarer class"
