"""The tables behind the diagnostics of classes, counts and studies over time."""

from collections.abc import Callable

from reportgen.records.results import Results
from reportgen.records.scores import ClassCurves, Confusion, Estimated
from reportgen.report.export.csv_table import CsvRow, CsvRows, by_row, ends_of, fields_of
from reportgen.report.numbers import moment


def _estimated(name: str, each: Estimated | None) -> CsvRow:
    return {name: each and each.value} | ends_of(each.interval if each else None, f"{name}_")


def _confusions(results: Results) -> list[Confusion]:
    return list(filter(None, fields_of(results.classification, "confusion tuned").values()))


def _curves(results: Results) -> list[ClassCurves]:
    return results.classification.curves if results.classification else []


def _confusion(results: Results) -> CsvRows:
    for each in _confusions(results):
        for actual, counts in zip(results.classes or (), each.counts, strict=True):
            beside = {"threshold": each.threshold, "actual": actual}
            yield from by_row({"predicted": results.classes, "rows": counts}, beside)


def _recall(results: Results) -> CsvRows:
    for each in _confusions(results):
        for at, label in enumerate(results.classes or ()):
            yield {
                "threshold": each.threshold,
                "class": label,
                **_estimated("recall", each.recall[at]),
                **_estimated("precision", each.precision[at]),
                "false_alarms": each.false_alarms[at],
            } | (_estimated("specificity", each.specificity[at]) if each.specificity else {})


def _class_scores(results: Results) -> CsvRows:
    for each in _curves(results):
        yield {
            **fields_of(each, "class=label share average_precision"),
            **_estimated("auc", each.auc),
            **_estimated("calibration_slope", each.slope),
            **_estimated("calibration_intercept", each.intercept),
        }


def _roc(results: Results) -> CsvRows:
    rates = "false_positive_rate=false_positive_rates true_positive_rate=true_positive_rates"
    for each in _curves(results):
        yield from by_row(fields_of(each, f"{rates} precision=precisions"), {"class": each.label})


def _calibration(results: Results) -> CsvRows:
    for curves in _curves(results):
        for each in curves.calibration:
            observed = _estimated("observed", each.observed)
            yield {"class": curves.label} | fields_of(each, "rows predicted") | observed


def _frequencies(results: Results) -> CsvRows:
    series = "from_count=starts observed poisson negative_binomial"
    return by_row(fields_of(results.count_fit, series))


def _when(results: Results, time: float) -> str | float:
    return moment(time) if results.over_time and results.over_time.is_date else time


def _timeline(results: Results) -> CsvRows:
    if results.over_time and (line := results.over_time.timeline):
        times = [_when(results, time) for time in line.times]
        yield from by_row({"time": times} | fields_of(line, "actual predicted lower upper"))


def _periods(results: Results) -> CsvRows:
    for each in results.over_time.periods if results.over_time else ():
        span = {"start": _when(results, each.start), "end": _when(results, each.end)}
        yield span | fields_of(each, "rows loss rmse") | _estimated("bias", each.bias)


def _naive(results: Results) -> CsvRows:
    for each in results.over_time.naive if results.over_time else ():
        yield fields_of(each, "lag rows rmse chosen_rmse") | ends_of(each.interval, "difference_")


BUILDERS: dict[str, Callable[[Results], CsvRows]] = {
    "confusion": _confusion,
    "recall": _recall,
    "class_scores": _class_scores,
    "roc": _roc,
    "calibration": _calibration,
    "frequencies": _frequencies,
    "timeline": _timeline,
    "periods": _periods,
    "naive": _naive,
}
