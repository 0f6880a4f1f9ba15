"""A study in a few lines of plain text."""

from reportgen.analysis.judgements import Judgements
from reportgen.records.results import Results
from reportgen.records.scores import Scores
from reportgen.report.looks import LOOKS, looks
from reportgen.report.numbers import count, number, penalty, percent, r_squared, row_numbers
from reportgen.text import counted, listed, term_set_name

_VERDICTS = {
    "helped": "Regularization helped: it clearly beat OLS in cross-validation.",
    "no_clear_gain": "No clear gain from regularization over OLS in cross-validation.",
    "no_signal": "No signal found: no model clearly beat predicting the mean.",
}
_BOOSTING = {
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
    verdict = _VERDICTS[results.verdict]
    if results.verdict == "no_signal" and dropped:
        verdict += f" That is without {listed(unread or dropped, 4)}"
        verdict += ", which could not be read." if unread else "."
    return [
        f"Target: {data.target}{guess}",
        f"Data: {rows} ({count(split.train_rows)} train, {count(split.test_rows)} test), "
        f"{counted(features, 'feature')}{left_out}",
        *(f"{label}: {text}" for label, text in data.reading if label == "Not read"),
        *(["The chosen model FAILED its test, whatever cross-validation found."] if failed else []),
        verdict,
        f"Chosen: {_model(results)}",
        *_scores(results),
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


def _model(results: Results) -> str:
    chosen = results.chosen
    if chosen.family == "mean":
        return "the mean"
    parts = [LOOKS[chosen.family].label, term_set_name(*chosen.term_set)]
    forced = f" ({count(chosen.forced)} forced by --keep)" if chosen.forced else ""
    kept = f"terms kept: {count(chosen.nonzero)} of {count(chosen.terms)}{forced}"
    return ", ".join([*parts, *penalty(chosen), kept])


def _scores(results: Results) -> list[str]:
    def with_interval(rmse: float, interval: tuple[float, float] | None) -> str:
        return number(rmse) + (
            f" (95% interval {' to '.join(map(number, interval))})" if interval else ""
        )

    lines, test = [], results.chosen.test
    if isinstance(test, Scores):
        fit = "" if test.r2 is None else f", R² {r_squared(test.r2)}"
        others = [
            f"{label}: {number(scores.error)}"
            for label, key in ((looks(results)["ols_best"].label, "ols_best"), ("the mean", "mean"))
            if (scores := results.models[key].test)
        ]
        lines.append(
            f"Test RMSE {with_interval(test.rmse, test.rmse_interval)}{fit}. {'; '.join(others)}"
        )
    if boosting := results.reference and results.reference.boosting:
        side = Judgements(results).favours(boosting.test_comparison)
        lines.append(
            f"Gradient boosting, for reference: {number(boosting.test.error)}{_BOOSTING[side]}"
        )
    if log := isinstance(test, Scores) and test.log:
        lines.append(
            "On the log scale, where the models were compared: test RMSE "
            + with_interval(log.rmse, log.rmse_interval)
        )
    if few := results.residuals and results.residuals.dominant:
        lines.append(
            f"{percent(few.share)} of the squared test error is in {row_numbers(few.rows)}. "
            f"The rest have an RMSE of {number(few.without.rmse)}."
        )
    if results.nested:
        lines.append(
            f"Nested CV RMSE {with_interval(results.nested.error, results.nested.error_interval)}"
        )
    cv = number(results.chosen.cv_loss**0.5)
    if own_units := results.chosen.out_of_fold:
        cv = f"{number(own_units.error)} ({cv} on the log scale)"
    return lines or [f"CV RMSE {cv}, which is optimistic; there is no test set"]
