"""What became of each column once its rows are counted: its levels and its record."""

import re
from collections import Counter

import numpy as np
from msgspec import structs

from reportgen.data.blocks.gather import Gathered, Tally
from reportgen.data.columns.roles import Column, is_text
from reportgen.data.columns.values import Anomalies
from reportgen.data.limits import MAX_DISTINCT
from reportgen.data.notation.spelling import GAPS, LABEL_FORMS, normalize, tidy
from reportgen.errors import InputError
from reportgen.records.data import MISSING_LEVEL, ColumnRecord, ColumnRule, Role
from reportgen.text import counted, quoted

_ISO_DATE = re.compile(r"%Y-%m-%d([ T]%H:%M(:%S(\.%f)?)?(%z)?)?")


def with_levels(rule: ColumnRule, tally: Tally) -> ColumnRule:
    """Each level is shown in its commonest spelling."""
    if rule.kind != "category":
        return rule
    if tally.distinct is None:
        raise InputError(
            f"Column {rule.name!r} has more than {MAX_DISTINCT:,} different labels, the limit "
            "for a category. Leave it out with --drop."
        )
    levels = list(_levels(rule, tally.spellings or Counter()))
    levels += [MISSING_LEVEL] * (tally.missing > 0)
    return structs.replace(rule, levels=tuple(sorted(levels)))


def _levels(rule: ColumnRule, spellings: Counter[str]) -> dict[str, list[str]]:
    """Each level, with its other spellings."""
    forms: dict[str, Counter[str]] = {}
    gaps, shown = GAPS.union(map(normalize, rule.missing)), str if rule.match == "exact" else tidy
    for cell, count in spellings.items():
        if normalize(cell) not in gaps:
            forms.setdefault(LABEL_FORMS[rule.match](cell), Counter())[shown(cell)] += count
    ranked = (sorted(sorted(each), key=each.__getitem__, reverse=True) for each in forms.values())
    return {level: others for level, *others in ranked}


def is_plain(column: Column, tally: Tally) -> bool:
    """Whether it holds only bare numbers, ISO dates or labels in one spelling, and gaps."""
    rule = column.rule
    if rule.missing or rule.codes or rule.clock or rule.formatted or rule.decimal == ",":
        return False
    if tally.spellings:
        return set(filter(None, tally.spellings)) == set(_levels(rule, tally.spellings))
    return column.profile.anomalies == Anomalies() and all(
        map(_ISO_DATE.fullmatch, rule.date_formats)
    )


def why_constant(rule: ColumnRule, tally: Tally) -> str | None:
    if tally.distinct is None or len(tally.distinct) > 1:
        return None
    if not len(tally.distinct):
        return "it is empty in the rows used"
    # A label and a gap are two levels.
    return None if rule.kind == "category" and tally.missing else "it is constant"


def column_record(
    column: Column, gathered: Gathered, role: Role, reason: str, unit: str | None
) -> ColumnRecord:
    rule, profile, codes = column.rule, column.profile, column.codes
    tally, anomalies = gathered.tallies[rule.position], gathered.profiles[rule.position].anomalies
    text = role not in ("feature", "target") and is_text(column)
    coded = sum(profile.suspects[code] for code in codes)
    notes = [] if column.doubt else _notes(rule, anomalies, codes, coded)
    if column.typed.note and not column.doubt:
        notes.insert(0, column.typed.note)
    if role in ("feature", "target") and tally.spellings:
        notes += _spelling_notes(rule, tally.spellings)
    return ColumnRecord(
        name=rule.name,
        kind="text" if text else rule.kind,
        role=role,
        reason=reason,
        unit=rule.clock or unit or (rule.unit if role != "dropped" else "") or None,
        missing=tally.missing,
        distinct=MAX_DISTINCT if tally.distinct is None else len(tally.distinct),
        more_distinct=tally.distinct is None,
        notes=tuple(notes),
        codes=codes,
        coded=coded,
        stray=anomalies.strays,
        unread=anomalies.unread,
        censored=anomalies.censored,
        doubt=column.typed.doubt if role == "feature" or reason == column.doubt else "",
    )


def _notes(
    rule: ColumnRule, anomalies: Anomalies, codes: tuple[float, ...], coded: int
) -> list[str]:
    notes = []
    if rule.kind == "date":
        first = {"dmy": "day first, ", "mdy": "month first, ", "ymd": "year first, "}
        notes.append(f"{first.get(rule.date_order or '', '')}counted in days")
    if rule.clock:
        notes.append(f"times counted in {rule.clock}")
    elif rule.both_marks:
        notes.append("both decimal points and decimal commas read")
    elif rule.formatted:
        notes.append("decimal commas read" if rule.decimal == "," else "formatted numbers read")
    if codes:
        shown = " and ".join(np.format_float_positional(code, trim="-") for code in codes)
        notes.append(f"{shown} read as missing in {counted(coded, 'cell')}")
    if anomalies.censored:
        notes.append(f"{counted(anomalies.censored, 'bound')} taken at face value")
    if anomalies.strays:
        notes.append(f"{counted(anomalies.strays, 'unreadable cell')} read as missing")
    if anomalies.infinite:
        notes.append(f"{counted(anomalies.infinite, 'infinite value')} read as missing")
    return notes


def _spelling_notes(rule: ColumnRule, spellings: Counter[str]) -> list[str]:
    merged = [
        f"{quoted(other)} merged into {quoted(level)}"
        for level, others in sorted(_levels(rule, spellings).items())
        for other in others
    ]
    more = [f"{counted(len(merged) - 5, 'more spelling')} merged"] * (len(merged) > 5)
    return merged[:5] + more + ["spellings kept apart"] * (rule.match != "normalized")
