"""What changed from one study to another."""

from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.batch import drift
from reportgen.data.dataset import Dataset
from reportgen.records.batch import Changes, ErrorChange, ModelSummary, Shift
from reportgen.records.model import SavedModel
from reportgen.records.results import Results
from reportgen.settings import OPTIONS

_NOTABLE = 0.05  # of the largest standardized coefficient; smaller ones flip at every refit


@dataclass(frozen=True)
class DriftInputs:
    """What it takes to score the earlier model on the later study's new rows."""

    model: SavedModel
    seen: drift.Hashes
    dataset: Dataset


def find_changes(old: Results, new: Results, inputs: DriftInputs | None) -> Changes:
    error, shifted = None, list[Shift]()
    settings = {
        name: (before, after)
        for name, before in old.provenance.settings.items()
        if name in OPTIONS and (after := new.provenance.settings.get(name)) != before
    }
    # Naming the column that was guessed before changes nothing; another one is reported apart.
    settings.pop("target", None)
    remodelled = any(OPTIONS[name].group not in ("Splitting", "Output") for name in settings)
    if old.data.target == new.data.target:
        error, shifted = _error_and_shifts(old, new, inputs, remodelled)
    columns, terms = [_features(old), _features(new)], [_terms(old), _terms(new)]
    findings = [_findings(old), _findings(new)]
    return Changes(
        drift=bool(error and error.moved and (error.basis == "new_rows" or not remodelled)),
        error=error,
        target=(old.data.target, new.data.target),
        rows=(old.data.rows_used, new.data.rows_used),
        model=(ModelSummary.of(old), ModelSummary.of(new)),
        verdict=(old.verdict, new.verdict),
        settings=settings,
        columns_added=_without(columns[1], columns[0]),
        columns_removed=_without(*columns),
        terms_added=_without(terms[1], terms[0]),
        terms_removed=_without(*terms),
        sign_flips=_sign_flips(*terms) if error else [],
        shifted=shifted,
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


def _error_and_shifts(
    old: Results, new: Results, inputs: DriftInputs | None, remodelled: bool
) -> tuple[ErrorChange, list[Shift]]:
    same_rows, fresh = same_file(old, new), None
    if inputs and not same_rows and (later := drift.as_model_reads(inputs.model, inputs.dataset)):
        fresh = drift.score_new_rows(inputs.model, later, inputs.seen)
        same_rows = fresh is None
    before = drift.held_out_error(old)
    after = fresh.error if fresh else drift.held_out_error(new)
    only_resplit = same_rows and not remodelled
    error = ErrorChange(
        basis="new_rows" if fresh else "same_rows" if same_rows else "scores",
        before=before.rmse,
        after=after.rmse,
        new_rows=fresh.count if fresh else 0 if same_rows else None,
        moved=None if only_resplit else drift.error_moved(before, after, old.profile.sd),
    )
    if same_rows:
        return error, []
    was, now = (
        drift.training_distributions(old),
        fresh.columns if fresh else drift.training_distributions(new),
    )
    return error, [
        Shift(column=name, mean=(was[name].mean, now[name].mean), sd=(was[name].sd, now[name].sd))
        for name in drift.shifted_columns(was, now)
    ]


def _features(results: Results) -> list[str]:
    return [column.name for column in results.data.columns if column.role == "feature"]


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
