"""A study in a few lines of plain text."""

from reportgen.analysis.judgements import Judgements
from reportgen.records.results import Results
from reportgen.records.scores import AnyScores, ClassScores, Confusion, Interval, Scores
from reportgen.report.looks import LOOKS, looks
from reportgen.report.numbers import (
    count,
    number,
    penalty,
    per_hundred,
    percent,
    r_squared,
    row_numbers,
)
from reportgen.report.vocabulary import EARLIER_VALUES, vocabulary
from reportgen.text import counted, listed, term_set_name

_VERDICTS = {
    "helped": "Regularization helped: it clearly beat {unpenalized} in cross-validation.",
    "no_clear_gain": "No clear gain from regularization over {unpenalized} in cross-validation.",
    "no_signal": "No signal found: no model clearly beat predicting {guess}.",
}
_REFERENCE_DID = {
    "other": ", clearly better",
    "chosen": ", clearly worse",
    "neither": ", not clearly different",
    None: "",
}


def summary_lines(results: Results) -> list[str]:
    data, split = results.data, results.split
    guess = (
        f" (guessed: {data.target_guess}; --target chooses another)" if data.target_guess else ""
    )
    features = sum(column.role == "feature" for column in data.columns)
    dropped = [column.name for column in data.columns if column.role == "dropped"]
    rows = f"{count(data.rows_used)} rows"
    if data.rows_used < data.rows_read:
        rows = f"{count(data.rows_used)} of {count(data.rows_read)} rows"
    left_out = f"; left out: {listed(dropped, 4)}" if dropped else ""
    warnings = [finding.code for finding in results.findings if finding.severity == "warning"]
    unread = [column.name for column in data.columns if column.doubt and column.role == "dropped"]
    failed = any(finding.code == "worse_than_baseline" for finding in results.findings)
    look = looks(results)
    unpenalized = look[results.keys.unpenalized_best].phrase
    verdict = _VERDICTS[results.verdict].format(unpenalized=unpenalized, guess=look["mean"].phrase)
    if results.verdict == "no_signal" and dropped:
        verdict += f" That is without {listed(unread or dropped, 4)}"
        verdict += ", which could not be read." if unread else "."
    return [
        f"Target: {data.target}{guess}",
        f"Task: {_task(results)}",
        f"Data: {rows} ({count(split.train_rows)} train, {count(split.test_rows)} test), "
        f"{counted(features, 'feature')}{left_out}",
        *(f"{label}: {text}" for label, text in data.reading if label == "Not read"),
        *(["The chosen model FAILED its test, whatever cross-validation found."] if failed else []),
        verdict,
        f"Chosen: {_model(results)}",
        *_scores(results),
        *_diagnostics(results),
        *_over_time(results),
        *_saved(results),
        *([f"Warnings, explained in the report: {', '.join(warnings)}"] if warnings else []),
        *(
            f"Warning ({finding.code}): {finding.message} {finding.remedy}"
            for finding in Judgements(results).on_reading
        ),
        *serious_lines(results),
    ]


def serious_lines(results: Results) -> list[str]:
    lines = []
    for finding in results.findings:
        if finding.severity == "serious":
            lines += [f"SERIOUS ({finding.code}): {finding.message}", f"  {finding.remedy}"]
            lines += [f"  Rerun: {finding.command}"] if finding.command else []
    return lines


def _task(results: Results) -> str:
    if results.task == "regression":
        return "regression"
    words = vocabulary(results)
    if not results.classes:
        exposure = results.data.exposure
        return f"counts ({words.method})" + (f", per unit of {exposure.name}" if exposure else "")
    if words.event:
        return f"two classes ({words.method}); the event is {words.event}, not {results.classes[0]}"
    return f"{len(results.classes)} classes ({words.method}): {listed(results.classes)}"


def _model(results: Results) -> str:
    chosen = results.chosen
    if chosen.family == "mean":
        return looks(results)["mean"].phrase
    parts = [
        LOOKS["ridge" if chosen.separated else chosen.family].label,
        term_set_name(*chosen.term_set),
    ]
    forced = f" ({count(chosen.forced)} forced by --keep)" if chosen.forced else ""
    kept = f"terms kept: {count(chosen.nonzero)} of {count(chosen.terms)}{forced}"
    return ", ".join([*parts, *penalty(chosen), kept])


def _with_interval(value: float, interval: Interval | None, digits: int = 4) -> str:
    ends = " to ".join(number(end, digits) for end in interval or ())
    return number(value, digits) + f" (95% interval {ends})" * bool(ends)


def _further_scores(scores: AnyScores) -> str:
    if isinstance(scores, Scores):
        return "" if scores.r2 is None else f", R² {r_squared(scores.r2)}"
    if isinstance(scores, ClassScores):
        auc = "" if scores.auc is None else f", AUC {r_squared(scores.auc)}"
        return f"{auc}, accuracy {percent(scores.accuracy)}"
    return f", MAE {number(scores.mae)}"


def _scores(results: Results) -> list[str]:
    lines, test, error = [], results.chosen.test, vocabulary(results).error
    if test:
        look, unpenalized = looks(results), results.keys.unpenalized_best
        others = [
            f"{label}: {number(scores.error)}"
            for label, key in (
                (look[unpenalized].label, unpenalized),
                (look["mean"].phrase, "mean"),
            )
            if (scores := results.models[key].test)
        ]
        own = _with_interval(test.error, test.error_interval) + _further_scores(test)
        lines.append(f"Test {error} {own}. {'; '.join(others)}")
    if boosting := results.reference and results.reference.boosting:
        side = Judgements(results).favours(boosting.test_comparison)
        lines.append(
            f"Gradient boosting, for reference: {number(boosting.test.error)}{_REFERENCE_DID[side]}"
        )
    if log := isinstance(test, Scores) and test.log:
        lines.append(
            "On the log scale, where the models were compared: test RMSE "
            + _with_interval(log.rmse, log.rmse_interval)
        )
    if few := results.residuals and results.residuals.dominant:
        lines.append(
            f"{percent(few.share)} of the squared test error is in {row_numbers(few.rows)}. "
            f"The rest have an RMSE of {number(few.without.rmse)}."
        )
    if nested := results.nested:
        lines.append(f"Nested CV {error} {_with_interval(nested.error, nested.error_interval)}")
    chosen = results.chosen
    cv = number(chosen.cv_loss**0.5 if results.task == "regression" else chosen.cv_loss)
    if chosen.out_of_fold and results.scale == "log":
        cv = f"{number(chosen.out_of_fold.error)} ({cv} on the log scale)"
    return lines or [f"CV {error} {cv}, which is optimistic; there is no test set"]


def _diagnostics(results: Results) -> list[str]:
    judged, found = Judgements(results), results.classification
    if results.count_fit and judged.overdispersed:
        ratio = results.count_fit.variance_ratio
        return [f"Variance over the Poisson's: {_with_interval(ratio.value, ratio.interval, 3)}"]
    if not found or not found.tuned or results.chosen.family == "mean":
        return []
    shown = [found.confusion, found.tuned][: 1 + judged.needs_other_threshold]
    return [line for each in shown if (line := _cases_found(each))]


def _over_time(results: Results) -> list[str]:
    along, judged = results.over_time, Judgements(results)
    said = []
    if along and along.error_share is not None:
        said.append(f"The RMSE is {percent(along.error_share)} of the mean value.")
    if along and (naive := judged.best_naive):
        whose = (
            f" for each {listed(along.matched_by)}" * bool(along.matched_by)
            + " (a mean)" * along.averaged
        )
        said.append(
            f"The same as {EARLIER_VALUES[naive.lag]}{whose}, for reference: "
            f"RMSE {number(naive.rmse)}{_REFERENCE_DID[judged.favours(naive)]}"
        )
    return [" ".join(said)] if said else []


def _saved(results: Results) -> list[str]:
    if not results.saved or not results.chosen.test:
        return []
    return [f"Saved: the same settings, refitted on all {count(results.saved.rows)} rows"]


def _cases_found(at: Confusion) -> str:
    sensitivity, alarms = at.recall[-1], at.false_alarms[-1]
    if not sensitivity or alarms is None:
        return ""
    return (
        f"At a threshold of {number(at.threshold, 2)}, of 100 true cases it finds "
        f"{per_hundred(sensitivity.value)}, with {per_hundred(alarms)} false alarms"
    )
