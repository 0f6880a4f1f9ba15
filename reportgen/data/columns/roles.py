"""Which column is the target, which are features, and why the others are left out."""

import re
from dataclasses import dataclass

from reportgen.data.columns.codes import ENTITIES, PEOPLE, SCALES
from reportgen.data.columns.kinds import Typed
from reportgen.data.columns.options import ColumnOptions
from reportgen.data.columns.profile import ColumnProfile
from reportgen.data.notation.spelling import words_of
from reportgen.errors import InputError
from reportgen.records.data import ColumnRule, Role
from reportgen.text import quoted

MAX_LEVELS = 1000  # in a category that the user has not asked for

_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid)( \d)?|id (?!of\b).*|({ENTITIES}) ?(id|no|nr|num|number|code|key)"
    r"|(tele)?phone (no|number)|ssn"
)
_INDEX_NAME = re.compile(r"unnamed \d+|index level \d+|row ?(names?|number|no|num)|")
_NUMBERING_NAME = re.compile(r"index|idx|no|nr|number|row|obs|case|serial|key|s[lr]? ?no")
_MEASURE_NAME = re.compile(rf"x ?\d*|[nt]|(.* )?({SCALES})s?( .*)?")
_SPLIT_REASONS = {
    "weights": "weights the rows",
    "exposure": "is the exposure of the counts",
    "group": "keeps its rows together in every split",
    "time": "orders the rows in time",
    "test_where": "marks the test rows",
}


@dataclass(frozen=True, slots=True)
class Column:
    typed: Typed
    profile: ColumnProfile
    unnamed: bool  # the header leaves it without a name
    codes: tuple[float, ...]  # the missing-value codes that were found, not given

    @property
    def rule(self) -> ColumnRule:
        return self.typed.rule

    @property
    def doubt(self) -> str:
        """What keeps it from being used. Cells that could not be read may still serve as labels."""
        if self.is_labels and self.typed.doubt and (_named_identifier(self) or not _text(self)):
            return ""
        return self.typed.doubt

    @property
    def words(self) -> str:
        return words_of(self.rule.name)

    @property
    def is_labels(self) -> bool:
        return self.rule.kind == "category"

    @property
    def is_whole(self) -> bool:
        return self.rule.kind == "numeric" and self.profile.whole


def _empty(column: Column) -> str | None:
    reason = "it holds no numbers" if column.profile.anomalies.strays else "it is empty"
    return None if column.profile.filled else reason


def _side_note(column: Column) -> str | None:
    few = column.unnamed and column.rule.position > 0 and column.profile.filled <= 5
    return "it has no name and only a few cells" if few else None


def _named_identifier(column: Column) -> str | None:
    words, profile = column.words, column.profile
    if column.is_whole:
        years = profile.ends[0] >= 1800 and profile.ends[1] <= 2100
        distinct = profile.count >= 0.9 * profile.filled
        index = (column.unnamed and distinct) or (words and _INDEX_NAME.fullmatch(words))
        numbering = distinct and (column.rule.name == "#" or _NUMBERING_NAME.fullmatch(words))
        # NO is nitric oxide.
        if (index or numbering) and not years and column.rule.name != "NO":
            return "it numbers the rows"
        if words in ("phone", "telephone") and profile.ends[1] > 99_999:
            return "it is an identifier"
        if re.fullmatch(PEOPLE, words) and profile.count >= 5:
            return "it is an identifier; --categorical uses it"
    # A few labels that many rows share are a category, whatever their name.
    if column.is_labels and profile.count <= min(20, profile.filled / 5):
        return None
    if _ID_NAME.fullmatch(words) and (profile.count > 2 or profile.count == profile.filled):
        repeats = profile.count < 0.9 * profile.filled
        return "it is an identifier" + ("; --categorical uses it" if repeats else "")
    return None


def _row_counter(column: Column) -> str | None:
    run, rows = column.profile.run, column.profile.filled
    if not (column.is_whole and run and rows >= 8 and min(run) in (0, 1)):
        return None
    if abs(run[1] - run[0]) != rows - 1:
        return None
    # R calls its row numbers X when it reads them back.
    measured = _MEASURE_NAME.fullmatch(column.words) and column.rule.name != "X"
    return None if measured else "it counts the rows; --features uses it"


def _text(column: Column) -> str | None:
    profile = column.profile
    if not column.is_labels:
        return None
    if profile.count > 20 and profile.characters > 60 * profile.filled:
        return "it is free text"
    if profile.count == profile.filled:
        return "it is an identifier or free text: no two rows share a value"
    if profile.count > max(profile.filled / 2, 10):
        return "it is an identifier or free text: few rows share a value"
    if profile.count > MAX_LEVELS:
        return f"it has more than {MAX_LEVELS:,} different labels"
    return None


def why_unusable(column: Column) -> str | None:
    reason = column.doubt or _empty(column) or _side_note(column)
    if reason or not (column.is_labels or column.is_whole):
        return reason or None
    return _named_identifier(column) or _row_counter(column) or _text(column)


def is_text(column: Column) -> bool:
    """Labels that name rows rather than sort them into classes."""
    return (
        column.is_labels
        and column.profile.filled > 0
        and bool(_text(column) or _named_identifier(column))
    )


def has_data(column: Column) -> bool:
    return bool(column.doubt) or not (_empty(column) or _side_note(column))


def refuse_doubt(typed: Typed) -> None:
    if typed.doubt:
        error = InputError(f"Column {typed.rule.name!r} cannot be read: {typed.doubt}.")
        raise error.noting(typed.example and f"It holds {quoted(typed.example)}.")


def assign_roles(
    columns: list[Column], options: ColumnOptions, target: int | None
) -> list[tuple[Role, str]]:
    roles = [_role(column, options, target) for column in columns]
    if all(role != "feature" for role, _ in roles):
        # With nothing else to fit on, 1, 2, 3 is the x of a curve.
        for at, column in enumerate(columns):
            if roles[at][0] == "dropped" and roles[at][1] == _row_counter(column):
                roles[at] = ("feature", "")
                break
    return roles


def _role(column: Column, options: ColumnOptions, target: int | None) -> tuple[Role, str]:
    at = column.rule.position
    if at == target:
        return "target", "it is predicted"
    splits = [_SPLIT_REASONS[option] for option, place in options.split.items() if place == at]
    if splits:
        refuse_doubt(column.typed)
        dated = options.calendar and options.split.get("time") == at and column.rule.kind == "date"
        if dated and len(splits) == 1 and not options.features and at not in options.drop:
            return "feature", "it also " + splits[0]
        if at not in options.features and at not in options.keep:
            return "split", "it " + " and ".join(splits)
    if at in options.drop:
        return "dropped", "--drop names it"
    if options.features and at not in options.features and at not in options.keep:
        return "dropped", "--features does not name it"
    insisted = options.insists_on(at) or at in options.numeric
    if column.doubt and (insisted or (column.rule.kind == "numeric" and column.profile.filled)):
        refuse_doubt(column.typed)
    reason = _empty(column) if insisted else why_unusable(column)
    return ("dropped", reason) if reason else ("feature", "")


def find_entities(columns: list[Column], roles: list[tuple[Role, str]]) -> list[int]:
    """Up to three columns that seem to say whose row it is, those named like it first."""
    found = []
    for column, (role, _) in zip(columns, roles, strict=True):
        profile = column.profile
        repeats = profile.distinct is None or 5 <= profile.count <= profile.filled / 1.5
        if role != "target" and (column.is_labels or column.is_whole) and repeats:
            named = _ID_NAME.fullmatch(column.words) or re.fullmatch(ENTITIES, column.words)
            if named or (_text(column) and profile.distinct is not None):
                found.append((not named, column.rule.position))
    return [position for _, position in sorted(found)[:3]]
