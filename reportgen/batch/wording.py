"""Models and changes in plain sentences, the same in the terminal and in the index."""

from typing import Any

from reportgen.records.batch import Changes, Entry, ErrorChange, ModelSummary, Shift
from reportgen.report.looks import LOOKS
from reportgen.report.numbers import count, digits_to_tell_apart, number, penalty
from reportgen.settings import flag
from reportgen.text import counted, listed, term_set_name

VERDICTS = {
    "helped": "regularization helped",
    "no_clear_gain": "no clear gain over OLS",
    "no_signal": "no signal",
}
ERRORS = {"test": "test RMSE", "nested": "nested CV RMSE", "cv": "CV RMSE"}


def model_name(model: ModelSummary) -> str:
    if model.family == "mean":
        return "The mean"
    return f"{LOOKS[model.family].label}, {term_set_name(model.degree, model.splines)}"


def model_details(model: ModelSummary) -> str:
    parts = penalty(model)
    return ", ".join([*parts, f"{count(model.nonzero)} of {counted(model.terms, 'term')}"])


def entry_lines(entry: Entry) -> list[str]:
    if entry.cause:
        kept = "its last good report is kept, and is stale" if entry.stale else "it has no PDF"
        return [f"{entry.name}: failed" + (f"; {kept}" if entry.runs else "")]
    run = entry.runs[-1]
    lines = [
        f"{entry.name}: {entry.status}; target {run.target}; {VERDICTS[run.verdict]}; "
        f"{model_name(run.model)}; {ERRORS[run.error.source]} {number(run.error.rmse)}"
    ]
    if entry.status == "done" and run.changes:
        lines.append(f"  {change_lines(run.changes)[0]}")
    return lines + [f"  {line}" for line in serious_entry_lines(entry)]


def serious_entry_lines(entry: Entry) -> list[str]:
    return [
        f"SERIOUS in {entry.name} ({finding.code}): {finding.message}"
        for run in entry.runs[-1:]
        for finding in run.findings
        if finding.severity == "serious"
    ]


def change_lines(changes: Changes) -> list[str]:
    """The first line says whether the error moved."""
    if changes.error:
        lines = [_error_line(changes.error, changes.drift)]
    else:
        targets = " to ".join(map(repr, changes.target))
        lines = [f"The target changed from {targets}, so the errors cannot be compared."]
    models = [f"{model_name(model)} ({model_details(model)})" for model in changes.model]
    verdicts = [VERDICTS[verdict] for verdict in changes.verdict]
    rows = [count(each) for each in changes.rows]
    for label, (before, after) in {"Rows": rows, "Model": models, "Verdict": verdicts}.items():
        if before != after:
            lines.append(f"{label}: from {before} to {after}.")
        elif label == "Model":
            lines.append(f"Model: still {after}.")
    lists = {
        "Settings": [
            f"{flag(name)} from {_setting(before)} to {_setting(after)}"
            for name, (before, after) in changes.settings.items()
        ],
        "Features added": changes.columns_added,
        "Features removed": changes.columns_removed,
        "Terms that came": changes.terms_added,
        "Terms that went": changes.terms_removed,
        "Sign flips": changes.sign_flips,
        "Shifted columns": [_shift(each) for each in changes.shifted],
        "New findings": changes.findings_added,
        "Findings that went": changes.findings_removed,
    }
    return lines + [f"{label}: {listed(items, 8)}." for label, items in lists.items() if items]


def _error_line(error: ErrorChange, drift: bool) -> str:
    before, after = number(error.before), number(error.after)
    size = {"up": "higher by more than noise", "down": "lower by more than noise"}.get(
        error.moved or "", "within noise"
    )
    lead = "Drift. " if drift else ""
    if error.basis == "new_rows":
        return (
            f"{lead}On {counted(error.new_rows or 0, 'new row')} the earlier model has RMSE "
            f"{after}, against {before} before: {size}."
        )
    went = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    if error.basis == "scores":
        cause = ", and the settings differ" if error.moved and not drift else ""
        return f"{lead}RMSE {went}, each study on its own rows: {size}{cause}."
    if error.moved:
        return f"No rows are new. With other settings, RMSE {went}: {size}."
    return f"No rows are new. RMSE {went}" + ("." if before == after else f": {size}.")


def _setting(value: Any) -> str:
    if value is None or value == []:
        return "unset"
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _shift(shift: Shift) -> str:
    digits = digits_to_tell_apart(shift.mean, 3)
    means = " to ".join(number(value, digits) for value in shift.mean)
    sds = " to ".join(number(value, 3) for value in shift.sd)
    return f"{shift.column} (mean {means}, sd {sds})"
