"""Models and changes in plain sentences, the same in the terminal and in the index."""

from typing import Any

from reportgen.batch.data_wording import data_lines, labelled_lists
from reportgen.records.batch import Changes, ErrorChange, HeldOut, ModelSummary
from reportgen.report.looks import LOOKS
from reportgen.report.numbers import count, number, penalty, percent
from reportgen.settings import flag
from reportgen.text import counted, listed, term_set_name

VERDICTS = {
    "helped": "regularization helped",
    "no_clear_gain": "no clear gain over OLS",
    "no_signal": "no signal",
}
_SOURCE_NAMES = {"test": "test", "nested": "nested CV", "cv": "CV"}
_MEASURE_NAMES = {"rmse": "RMSE", "log_loss": "log loss", "deviance": "deviance"}
OUTCOMES = {
    "worse": "worse",
    "too_few_rows": "too few rows to tell",
    "better": "better",
    "no_clear_change": "no clear change",
}
_BOUNDLESS = 10  # times the error; such a range of noise is not worth spelling out


def verdict_name(verdict: str, task: str) -> str:
    unpenalized = "OLS" if task == "regression" else "the unpenalized fit"
    return VERDICTS[verdict].replace("OLS", unpenalized)


def error_name(error: HeldOut) -> str:
    return f"{_SOURCE_NAMES[error.source]} {_MEASURE_NAMES[error.measure]}"


def model_name(model: ModelSummary) -> str:
    if model.family == "mean":
        return "The mean"
    return f"{LOOKS[model.family].label}, {term_set_name(model.degree, model.splines)}"


def model_details(model: ModelSummary) -> str:
    return ", ".join([*penalty(model), f"{count(model.nonzero)} of {counted(model.terms, 'term')}"])


def headline(changes: Changes) -> str:
    outcome = f"{OUTCOMES[changes.outcome].capitalize()}. " if changes.outcome else ""
    return outcome + evidence(changes)


def next_step(changes: Changes) -> str:
    """What the reader can do about it, if anything needs doing."""
    error = _deciding_error(changes)
    if changes.outcome == "worse" and not changes.drift:
        cause = "the settings that changed" if changes.settings else "the order of the rows"
        return f"Check {cause}, or keep to the earlier model."
    if changes.outcome == "worse" and error and error.basis == "new_rows":
        return (
            "Check the new rows for a fault in the export. If they are right, the earlier model no "
            "longer holds: distrust what it predicted for them, and look for what has changed."
        )
    if changes.outcome == "worse":
        return "Check that the export is whole and right. If it is, expect larger errors."
    if changes.data_shifted:
        return "Check that these changes of the data are meant."
    if changes.outcome == "too_few_rows":
        return "Wait for more rows. If this lasts, --nested scores the study on all of its rows."
    return ""


def change_lines(changes: Changes) -> list[str]:
    """The first line gives the outcome."""
    others = [each for each in (changes.error, changes.own_error) if each]
    others = [each for each in others if each is not _deciding_error(changes)]
    lines = [headline(changes), *(_error_line(each, changes) for each in others)]
    return lines + data_lines(changes) + _study_lines(changes)


def _deciding_error(changes: Changes) -> ErrorChange | None:
    errors = (each for each in (changes.error, changes.own_error) if each)
    return next((each for each in errors if each.outcome == changes.outcome), None)


def evidence(changes: Changes) -> str:
    if error := _deciding_error(changes):
        return _error_line(error, changes)
    if changes.target[0] != changes.target[1]:
        what = "target changed from " + " to ".join(map(repr, changes.target))
    elif changes.task[0] != changes.task[1]:
        what = "task changed from " + " to ".join(changes.task)
    else:
        what = "classes changed"
    return f"The {what}, so the errors cannot be compared."


def _error_line(error: ErrorChange, changes: Changes) -> str:
    measure = _MEASURE_NAMES[error.measure]
    notes = [" (nested CV)" * (source == "nested") for source in error.sources or ("", "")]
    before, after = number(error.before) + notes[0], number(error.after) + notes[1]
    if error.basis == "new_rows":
        rows = counted(error.new_rows or 0, "new row")
        facts = f"On {rows} the earlier model has {measure} {after}, against {before} before"
    else:
        went = f"stayed at {after}" if before == after else f"went from {before} to {after}"
        facts = f"{_opening(error, changes)} study's own {measure} {went}"
    return f"{facts}{_against_noise(error)}."


def _opening(error: ErrorChange, changes: Changes) -> str:
    if error.basis != "same_rows":
        return "The"
    causes = {
        f"{counted(changes.rows_removed or 0, 'row')} removed": changes.rows_removed,
        "other columns": changes.columns_added or changes.columns_removed,
        "other settings": changes.settings,
    }
    given = listed(cause for cause, holds in causes.items() if holds)
    return f"No rows are new. With {given}, the" if given else "No rows are new. The"


def _against_noise(error: ErrorChange) -> str:
    if not error.noise:
        return ": a change by more than noise" if error.moved else ""
    low, high = error.noise
    span = f"noise alone gives from {_relative(low)} to {_relative(high)}"
    if high > _BOUNDLESS:
        span = "noise could hide almost any change"
    if not error.before or number(error.before) == number(error.after):
        return "" if error.moved else f"; {span}"
    ratio = error.after / error.before
    if low <= ratio <= high and error.moved:
        return (
            f": {_relative(ratio)}. That alone could be noise, but its errors now follow a pattern"
        )
    if low <= ratio <= high:
        return f": {_relative(ratio)}, where {span}"
    return f": {_relative(ratio)}, which is {'more than noise' if error.moved else 'negligible'}"


def _relative(ratio: float) -> str:
    if ratio >= 2:
        return f"{number(ratio, 2)} times as high"
    return f"{percent(abs(ratio - 1))} {'higher' if ratio > 1 else 'lower'}"


def _study_lines(changes: Changes) -> list[str]:
    models = [f"{model_name(model)} ({model_details(model)})" for model in changes.model]
    verdicts = list(map(verdict_name, changes.verdict, changes.task, strict=True))
    lines = []
    for label, (before, after) in {"Model": models, "Verdict": verdicts}.items():
        if before != after:
            lines.append(f"{label}: from {before} to {after}.")
        elif label == "Model":
            lines.append(f"Model: still {after}.")
    return lines + labelled_lists(
        {
            "Settings": [
                f"{flag(name)} from {_setting(before)} to {_setting(after)}"
                for name, (before, after) in changes.settings.items()
            ],
            "Terms that came": changes.terms_added,
            "Terms that went": changes.terms_removed,
            "Sign flips": changes.sign_flips,
            "New findings": changes.findings_added,
            "Findings that went": changes.findings_removed,
        }
    )


def _setting(value: Any) -> str:
    if value is None or value == []:
        return "unset"
    if isinstance(value, bool):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
