"""The tables behind the diagnostics of classes, counts and studies over time."""

from collections.abc import Callable
from itertools import zip_longest

from reportgen.records.results import Results
from reportgen.records.scores import ClassCurves, Confusion, Estimated
from reportgen.report.export.csv_table import NO_ENDS, CsvTable, fields_of, table_of
from reportgen.report.numbers import moment


def _with_ends(*names: str) -> str:
    return " ".join(f"{name} {name}_low {name}_high" for name in names)


def _estimated(*each: Estimated | None) -> list[float | None]:
    return [v for e in each for v in ((e.value, *(e.interval or NO_ENDS)) if e else [None] * 3)]


def _confusions(results: Results) -> list[Confusion]:
    return [each for each in fields_of(results.classification, "confusion tuned") if each]


def _curves(results: Results) -> list[ClassCurves]:
    return results.classification.curves if results.classification else []


def _confusion(results: Results) -> CsvTable:
    classes = results.classes or []
    return table_of(
        "threshold actual predicted rows",
        (
            (each.threshold, actual, *cell)
            for each in _confusions(results)
            for actual, row in zip(classes, each.counts, strict=True)
            for cell in zip(classes, row, strict=True)
        ),
    )


def _recall(results: Results) -> CsvTable:
    return table_of(
        f"threshold class {_with_ends('recall', 'precision')} false_alarms",
        (
            (e.threshold, label, *_estimated(e.recall[at], e.precision[at]), e.false_alarms[at])
            for e in _confusions(results)
            for at, label in enumerate(results.classes or ())
        ),
    )


def _class_scores(results: Results) -> CsvTable:
    calibration = _with_ends("calibration_slope", "calibration_intercept")
    return table_of(
        f"class share average_precision {_with_ends('auc')} {calibration}",
        (
            (e.label, e.share, e.average_precision, *_estimated(e.auc, e.slope, e.intercept))
            for e in _curves(results)
        ),
    )


def _roc(results: Results) -> CsvTable:
    series = "false_positive_rates true_positive_rates precisions"
    return table_of(
        "class false_positive_rate true_positive_rate precision",
        (
            (each.label, *point)
            for each in _curves(results)
            for point in zip(*fields_of(each, series), strict=True)
        ),
    )


def _calibration(results: Results) -> CsvTable:
    return table_of(
        f"class rows predicted {_with_ends('observed')}",
        (
            (curves.label, each.rows, each.predicted, *_estimated(each.observed))
            for curves in _curves(results)
            for each in curves.calibration
        ),
    )


def _frequencies(results: Results) -> CsvTable:
    series = "observed poisson negative_binomial"
    fit = results.count_fit
    rows = zip(*fields_of(fit, f"starts {series}"), strict=True) if fit else ()
    return table_of(f"from_count {series}", rows)


def _when(results: Results, *times: float) -> list[str | float]:
    is_date = results.over_time and results.over_time.is_date
    return [moment(each) if is_date else each for each in times]


def _timeline(results: Results) -> CsvTable:
    line = results.over_time.timeline if results.over_time else None
    times = _when(results, *line.times) if line else []
    series = (each or () for each in fields_of(line, "actual predicted lower upper"))
    return table_of("time actual predicted lower upper", zip_longest(times, *series))


def _periods(results: Results) -> CsvTable:
    return table_of(
        f"start end rows loss rmse {_with_ends('bias')}",
        (
            (*_when(results, e.start, e.end), e.rows, e.loss, e.rmse, *_estimated(e.bias))
            for e in (results.over_time.periods if results.over_time else ())
        ),
    )


def _naive(results: Results) -> CsvTable:
    fields = "lag rows rmse chosen_rmse"
    return table_of(
        f"{fields} difference_low difference_high",
        (
            (*fields_of(each, fields), *(each.interval or NO_ENDS))
            for each in (results.over_time.naive if results.over_time else ())
        ),
    )


BUILDERS: dict[str, Callable[[Results], CsvTable]] = {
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
