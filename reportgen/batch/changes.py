"""What changed from one study to another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Integers
from reportgen.batch import drift, rows
from reportgen.batch.overdispersion import Overdispersion
from reportgen.batch.patterns import Patterns, find_patterns
from reportgen.batch.shifts import Shifts, as_shuffled, find_shifts
from reportgen.batch.snapshot import column_snapshots, fit_snapshot, snapshot_from_results
from reportgen.data.dataset import Dataset
from reportgen.data.notation.spelling import normalize
from reportgen.records.batch import Changes, ErrorChange, ErrorOutcome, ModelSummary
from reportgen.records.model import SavedModel
from reportgen.records.results import Results
from reportgen.records.snapshot import ColumnSnapshot, Snapshot
from reportgen.settings import OPTIONS

_NOTABLE = 0.05  # of the largest standardized coefficient; smaller ones flip at every refit
_SHRUNK = 0.5  # of the earlier rows; an export with fewer may have been cut short
_NO_SHIFTS, _NO_PATTERNS = Shifts([], (), ()), Patterns()


@dataclass(frozen=True)
class DriftInputs:
    """What it takes to test the later study's rows against the earlier one's."""

    model: SavedModel
    seen: rows.Hashes
    snapshot: Snapshot | None  # format 1 kept none
    dataset: Dataset


@dataclass(frozen=True)
class _RowChanges:
    """With `new` and `removed` None, which rows are new is not known."""

    new: int | None = None
    removed: int | None = None
    unscored: int = 0
    error: ErrorChange | None = None
    patterns: Patterns = _NO_PATTERNS
    shifts: Shifts = _NO_SHIFTS


def find_changes(
    old: Results, new: Results, inputs: DriftInputs | None, history: Sequence[Changes] = ()
) -> Changes:
    """`history` holds the study's earlier steps from run to run."""
    usual = Overdispersion.of(history)
    settings = _changed_settings(old, new)
    remodelled = any(OPTIONS[name].group not in ("Splitting", "Output") for name in settings)
    alike = (old.data.target, old.task) == (new.data.target, new.task)
    found = _row_changes(old, new, inputs, usual) if alike else _RowChanges()
    comparable = alike and set(_classes(old)) == set(_classes(new))
    own = drift.compare_own_errors(old, new, found.new, usual.own_errors) if comparable else None
    before, after = _features(old), _features(new)
    retyped = tuple(name for name in after if before.get(name, after[name]) != after[name])
    # In format 1, the date of --time ordered the rows without being a feature.
    ordering = {each.name for each in old.data.columns if each.role == "split"}
    later = {name: kind for name, kind in after.items() if name not in ordering}
    recast = before != later or (old.task, _classes(old)) != (new.task, _classes(new))
    # With the same settings and target, only the file can have changed the columns or classes.
    recast &= not remodelled and old.data.target == new.data.target
    data_changed = recast or (not remodelled and (found.new != 0 or bool(found.removed)))
    shrunk = not remodelled and new.data.rows_used < _SHRUNK * old.data.rows_used
    dropped = {each.name: each.reason for each in new.data.columns if each.role == "dropped"}
    terms, findings = [_terms(old), _terms(new)], [_findings(old), _findings(new)]
    # With another event, every sign flips and nothing has changed.
    same_signs = alike and _classes(old) == _classes(new)
    return Changes(
        outcome=_outcome(found.error, own),
        drift=bool((found.error and found.error.moved) or (own and own.moved and data_changed)),
        data_shifted=any(
            (recast, shrunk, found.patterns.found, found.shifts.shifted, found.shifts.gaps)
        ),
        error=found.error or own,
        own_error=own if found.error else None,
        patterns=found.patterns.found,
        bias_z=found.patterns.bias_z,
        target=(old.data.target, new.data.target),
        task=(old.task, new.task),
        classes=(old.classes, new.classes),
        rows=(old.data.rows_used, new.data.rows_used),
        rows_removed=found.removed,
        rows_unscored=found.unscored,
        model=(ModelSummary.of(old), ModelSummary.of(new)),
        verdict=(old.verdict, new.verdict),
        settings=settings,
        columns_added=_without(after, before),
        columns_removed=_without(before, after),
        why_removed={name: dropped[name] for name in before if name in dropped},
        columns_retyped=retyped,
        terms_added=_without(terms[1], terms[0]),
        terms_removed=_without(*terms),
        sign_flips=_sign_flips(*terms) if same_signs else [],
        shifts_of="new_rows" if found.new else "all_rows",
        shifted=found.shifts.shifted,
        gaps=found.shifts.gaps,
        new_levels=found.shifts.new_levels,
        findings_added=_without(findings[1], findings[0]),
        findings_removed=_without(*findings),
    )


def same_file(old: Results, new: Results) -> bool:
    """The hash is of the main file alone, and says nothing of a test file or of which sheet."""
    before, after = old.provenance.settings, new.provenance.settings
    return (
        old.data.sha256 == new.data.sha256
        and not after.get("test_file")
        and before.get("sheet") == after.get("sheet")
    )


def _changed_settings(old: Results, new: Results) -> dict[str, tuple[Any, Any]]:
    # Naming the target that was guessed before changes nothing; another one is reported apart.
    return {
        name: (before, after)
        for name, before in old.provenance.settings.items()
        if name in OPTIONS.keys() - {"target"}
        and (after := new.provenance.settings.get(name)) != before
    }


def _outcome(*errors: ErrorChange | None) -> ErrorOutcome | None:
    """Any that moved decides, the worse first. Otherwise the first of them does."""
    outcomes = [each.outcome for each in errors if each]
    order: list[ErrorOutcome | None] = ["worse", "better", *outcomes]
    return next((each for each in order if each in outcomes), None)


def _row_changes(
    old: Results, new: Results, inputs: DriftInputs | None, usual: Overdispersion
) -> _RowChanges:
    if same_file(old, new) and old.data.rows_used == new.data.rows_used:
        return _RowChanges(new=0, removed=0)
    earlier = (inputs and inputs.snapshot) or snapshot_from_results(old)
    if not inputs:
        return _RowChanges(shifts=find_shifts(earlier.columns, snapshot_from_results(new).columns))

    def shifts(index: Integers, filtered: bool = False) -> Shifts:
        later = _emptied(new) | column_snapshots(inputs.dataset, index)
        return find_shifts(as_shuffled(earlier.columns) if filtered else earlier.columns, later)

    everything = np.arange(len(inputs.dataset.y))
    if not (read := rows.as_model_reads(inputs.model, inputs.dataset)):
        return _RowChanges(shifts=shifts(everything))
    fresh, removed = rows.turnover(inputs.seen, rows.row_hashes(read))
    if not len(fresh):
        return _RowChanges(0, removed, shifts=shifts(everything, True) if removed else _NO_SHIFTS)
    scored = fresh[read.y[fresh] >= 0] if old.classes else fresh
    error, patterns = None, _NO_PATTERNS
    if len(scored):
        fit = fit_snapshot(inputs.model, read, scored)
        if earlier.fit:
            patterns = find_patterns(old, earlier.fit, fit, usual.bias)
        error = drift.compare_on_new_rows(
            old, earlier.fit, fit, len(scored), bool(patterns.found), usual.new_rows
        )
    unscored = len(fresh) - len(scored)
    return _RowChanges(len(fresh), removed, unscored, error, patterns, shifts(fresh))


def _emptied(results: Results) -> dict[str, ColumnSnapshot]:
    """A column of nothing but gaps is no feature any more, but its gaps are the news."""
    count = results.data.rows_used
    empty = (column.name for column in results.data.columns if column.missing == count)
    return dict.fromkeys(empty, ColumnSnapshot(rows=count, gaps=count))


def _classes(results: Results) -> list[str]:
    """In one spelling. Only the order of two means anything: the event is the last."""
    labels = [normalize(label) for label in results.classes or ()]
    return labels if len(labels) == 2 else sorted(labels)


def _features(results: Results) -> dict[str, str]:
    return {each.name: each.kind for each in results.data.columns if each.role == "feature"}


def _findings(results: Results) -> list[str]:
    return list(dict.fromkeys(each.code for each in results.findings if each.severity != "info"))


def _terms(results: Results) -> dict[str, float]:
    """The terms in use, the largest first, each relative to the largest."""
    used = sorted(results.chosen.standardized.items(), key=lambda pair: -abs(pair[1]))
    return {term: value / abs(used[0][1]) for term, value in used if value}


def _sign_flips(old: dict[str, float], new: dict[str, float]) -> list[str]:
    return [
        term
        for term, value in new.items()
        if value * old.get(term, 0) < 0 and min(abs(value), abs(old[term])) >= _NOTABLE
    ]


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    known = set(others)
    return [name for name in names if name not in known]
