"""How a study's data changed, in plain sentences."""

from collections.abc import Iterator

from reportgen.records.batch import Changes, GapShift, NewLevels, Pattern, ValueShift
from reportgen.report.numbers import count, digits_to_tell_apart, number, percent
from reportgen.text import counted, listed


def data_lines(changes: Changes) -> list[str]:
    whose = {
        "new_rows": " (the earlier data, then the new rows alone)",
        "all_rows": " (the earlier data, then the later)",
        None: " (with gaps filled in)",
    }[changes.shifts_of]
    later = "the new rows" if changes.shifts_of == "new_rows" else "all rows"
    return [
        *(_pattern(each, changes) for each in changes.patterns[:3]),
        *_class_lines(changes),
        *_row_lines(changes),
        *labelled_lists(
            {
                "Features added": changes.columns_added,
                "Features removed": [
                    f"{name} ({why})" if (why := changes.why_removed.get(name)) else name
                    for name in changes.columns_removed
                ],
                "Features now read as another kind": list(changes.columns_retyped),
                f"Gaps{whose}": [_gaps(each) for each in changes.gaps],
                f"Shifted columns{whose}": [_shift(each) for each in changes.shifted],
                "New levels": [_new_levels(each, later) for each in changes.new_levels],
            }
        ),
    ]


def _row_lines(changes: Changes) -> Iterator[str]:
    before, after = map(count, changes.rows)
    removed = (
        f"; {count(changes.rows_removed)} of the earlier ones are gone"
        if changes.rows_removed
        else ""
    )
    if before != after or removed:
        yield f"Rows: from {before} to {after}{removed}."


def _class_lines(changes: Changes) -> Iterator[str]:
    before, after = changes.classes
    if before and after and sorted(before) != sorted(after):
        yield f"Classes: from {listed(before, 8)} to {listed(after, 8)}."
    elif before and after and len(before) == 2 and before != after:
        yield f"The event: from {before[-1]} to {after[-1]}."
    if changes.rows_unscored:
        rows = counted(changes.rows_unscored, "new row")
        yield f"Not scored: {rows} of a class that the earlier model lacks."


def _pattern(pattern: Pattern, changes: Changes) -> str:
    what, size = changes.target[0], number(abs(pattern.size), 3)
    if pattern.label is not None:
        what, size = (
            f"the chance of {pattern.label}",
            f"{number(100 * abs(pattern.size), 2)} points",
        )
    if pattern.column is None:
        side = "low" if pattern.size > 0 else "high"
        return f"On the new rows the earlier model puts {what} too {side}, by {size} on average."
    side = "higher" if pattern.size > 0 else "lower"
    return (
        f"On the new rows the slope of {what} on {pattern.column} is {size} {side} than the "
        "earlier model has it."
    )


def _shift(shift: ValueShift) -> str:
    if shift.share:
        return f"{shift.column} (share {' to '.join(map(percent, shift.mean))})"
    digits = digits_to_tell_apart(shift.mean, 3)
    means = " to ".join(number(value, digits) for value in shift.mean)
    sds = " to ".join(number(value, 3) for value in shift.sd)
    return f"{shift.column} (mean {means}, sd {sds})"


def _gaps(gaps: GapShift) -> str:
    return f"{gaps.column} (from {' to '.join(map(percent, gaps.share))} of the rows)"


def _new_levels(new: NewLevels, rows: str) -> str:
    return f"{new.column} ({listed(new.levels, 3)}, in {percent(new.share)} of {rows})"


def labelled_lists(lists: dict[str, list[str]]) -> list[str]:
    return [f"{label}: {listed(items, 8)}." for label, items in lists.items() if items]
