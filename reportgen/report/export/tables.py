"""Every table of a study in full, for tables/*.csv and for Python."""

from collections.abc import Callable
from itertools import repeat, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from reportgen.records.data import MISSING_LEVEL
from reportgen.records.results import Results

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.records.outcome import Assignment, Outcome

_NO_ENDS = None, None


class CsvTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[Any, ...]]


def _table(header: str, rows: Any) -> CsvTable:
    return CsvTable(tuple(header.split()), list(rows))


def _fields(record: Struct | None, names: str) -> tuple[Any, ...]:
    return tuple(record and getattr(record, name) for name in names.split())


def _columns(results: Results) -> CsvTable:
    fields = "name kind role reason unit missing distinct terms"
    strengths = results.profile.strengths
    return _table(
        f"{fields} strength notes",
        (
            (*_fields(column, fields), strengths.get(column.name), "; ".join(column.notes))
            for column in results.data.columns
        ),
    )


def _correlations(results: Results) -> CsvTable:
    names, matrix = results.profile.correlation_columns, results.profile.correlations
    return _table(
        "column other correlation",
        (
            (name, other, value)
            for name, row in zip(names, matrix, strict=True)
            for other, value in zip(names, row, strict=True)
        ),
    )


def _scaling(results: Results) -> CsvTable:
    coefficients = "unscaled_coefficient scaled_coefficient"
    return _table(
        f"input min max mean sd scaled_min scaled_max scaled_mean scaled_sd {coefficients}",
        (
            (each.name, *astuple(each.before), *astuple(each.after), *_fields(each, coefficients))
            for each in results.scaling.inputs
        ),
    )


def _degrees(results: Results) -> CsvTable:
    own, scores = "degree terms gain gain_se skipped", "train_mse cv_mse cv_se"
    return _table(
        f"{own} family {scores} splines screened",
        (
            (
                *_fields(degree, own),
                family,
                *_fields(degree.scores.get(family or ""), scores),
                degree.splines,
                degree.screened,
            )
            for degree in results.term_sets
            for family in list[str | None](degree.scores) or [None]
        ),
    )


def _sweeps(results: Results) -> CsvTable:
    series = "alphas train_mse cv_mse cv_se nonzero"
    return _table(
        "family l1_ratio alpha train_mse cv_mse cv_se nonzero gamma components",
        (
            (family, path.l1_ratio, None if count else alpha, *point, path.gamma, count)
            for family, sweep in results.sweeps.items()
            for path in sweep.paths
            for count, alpha, *point in zip(
                path.components or repeat(None), *_fields(path, series), strict=False
            )
        ),
    )


def _folds(results: Results) -> CsvTable:
    per_model = zip(*(model.fold_loss for model in results.models.values()), strict=True)
    return CsvTable(
        ("repeat", "fold", *results.models),
        [(*divmod(index, results.split.folds), *row) for index, row in enumerate(per_model)],
    )


def _models(results: Results) -> CsvTable:
    fields = "degree alpha l1_ratio terms nonzero intercept train_mse train_r2 cv_mse cv_se cv_r2"
    return _table(
        f"model chosen {fields} test_mse test_rmse test_mae test_r2 test_rmse_low test_rmse_high"
        + " test_log_rmse test_log_r2" * (results.scale == "log")
        + " splines gamma components",
        (
            (
                key,
                key == results.chosen.family,
                *_fields(model, fields),
                *_fields(model.test, "mse rmse mae r2"),
                *((model.test and model.test.error_interval) or _NO_ENDS),
                *_fields(getattr(model.test, "log", None), "rmse r2") * (results.scale == "log"),
                *_fields(model, "splines gamma components"),
            )
            for key, model in (results.models | {results.chosen.family: results.chosen}).items()
        ),
    )


def _coefficients(results: Results) -> CsvTable:
    chosen = results.chosen
    kinds = {"coefficient": chosen.coefficients, "standardized": chosen.standardized}
    if chosen.textbook:
        kinds["textbook"] = chosen.textbook
    table = _by_term(kinds)
    table.rows.insert(0, ("(intercept)", chosen.intercept, *[None] * (len(kinds) - 1)))
    return table


def _all_coefficients(results: Results) -> CsvTable:
    models = {key: model for key, model in results.models.items() if key != "mean"}
    own_units = {key: model.coefficients for key, model in models.items()}
    return _by_term(own_units | {f"{k}_standardized": m.standardized for k, m in models.items()})


def _by_term(columns: dict[str, dict[str, float]]) -> CsvTable:
    terms = dict.fromkeys(term for column in columns.values() for term in column)
    rows = [(term, *(column.get(term) for column in columns.values())) for term in terms]
    return CsvTable(("term", *columns), rows)


def _contrasts(results: Results) -> CsvTable:
    contrasts = results.chosen.contrasts.items()
    return _table(
        "column level effect",
        ((column, *effect) for column, levels in contrasts for effect in levels.items()),
    )


def _importance(results: Results) -> CsvTable:
    fields = "column effect share direction rise rise_se"
    rows = ((*_fields(each, fields), "; ".join(each.members)) for each in results.importance)
    return _table(f"{fields} members", rows)


def _effects(results: Results) -> CsvTable:
    rows: list[tuple[Any, ...]] = []
    for each in results.effects:
        if each.levels is None:
            rows.append((each.column, None, each.average, *(each.average_spread or _NO_ENDS)))
        if each.gap is not None:
            rows.append((each.column, MISSING_LEVEL, each.gap, *(each.gap_spread or _NO_ENDS)))
        for level, effect in (each.levels or {}).items():
            ends = (each.level_spreads or {}).get(level, _NO_ENDS)
            rows.append((each.column, level, effect, *ends))
    return _table("column level effect low high", rows)


def _effect_curves(results: Results) -> CsvTable:
    return _table(
        "column value prediction low high",
        (
            (each.column, *point)
            for each in results.effects
            if (curve := each.curve)
            for point in zip_longest(
                curve.levels or curve.x, curve.prediction, curve.low or (), curve.high or ()
            )
        ),
    )


def _reliability(results: Results) -> CsvTable:
    selected, reliable = _fields(results.stability, "selected reliable")
    rows = ((name, share, name in reliable) for name, share in (selected or {}).items())
    return _table("column selected reliable", rows)


def _ols(results: Results) -> CsvTable:
    return _table(
        "term estimate se p_value low high",
        (
            (*_fields(each, "term estimate se p_value"), *(each.interval or _NO_ENDS))
            for each in (results.estimates.terms if results.estimates else ())
        ),
    )


def _validation(results: Results) -> CsvTable:
    return _table(
        "column level train_mean test_mean train_sd test_sd difference",
        (
            (each.column, each.level, *each.means, *each.sds, each.difference)
            for each in (results.validation.shifts if results.validation else ())
        ),
    )


def _stability(results: Results) -> CsvTable:
    fields = "term selected low high"
    return _table(
        f"{fields} partners",
        (
            (*_fields(term, fields), "; ".join(f"{name} ({r:.2f})" for name, r in term.partners))
            for term in (results.stability.terms if results.stability else ())
        ),
    )


def _series(header: str, record: Struct | None, names: str) -> CsvTable:
    return _table(header, zip(*_fields(record, names), strict=True) if record else ())


def _checks(results: Results) -> CsvTable:
    found = [
        (each.code, each.severity, "; ".join(each.columns), each.message, each.remedy, each.command)
        for each in results.findings
    ]
    passed = [(each.code, "passed", None, each.message, None, None) for each in results.passed]
    return _table("code severity columns message remedy command", found + passed)


_BUILDERS: dict[str, Callable[[Results], CsvTable]] = {
    "columns": _columns,
    "correlations": _correlations,
    "scaling": _scaling,
    "degrees": _degrees,
    "sweeps": _sweeps,
    "folds": _folds,
    "models": _models,
    "coefficients": _coefficients,
    "all_coefficients": _all_coefficients,
    "contrasts": _contrasts,
    "importance": _importance,
    "effects": _effects,
    "effect_curves": _effect_curves,
    "reliability": _reliability,
    "ols": _ols,
    "validation": _validation,
    "stability": _stability,
    "learning_curve": lambda r: _series(
        "rows train_mse cv_mse cv_se", r.learning_curve, "rows train_mse cv_mse cv_se"
    ),
    "bias_variance": lambda r: _series(
        "alpha variance train_mse", r.bias_variance, "alphas variance train_mse"
    ),
    "nested": lambda r: _series("family degree mse", r.nested, "families degrees fold_mse"),
    "checks": _checks,
}

TABLES = (*_BUILDERS, "split")


def result_tables(results: Results) -> dict[str, CsvTable]:
    """The tables that have rows in this study, other than the split."""
    built = {name: build(results) for name, build in _BUILDERS.items()}
    return {name: table for name, table in built.items() if table.rows}


def split_table(assignment: "Assignment") -> "pd.DataFrame":
    """It has a line for every row of the data, so its columns are compact."""
    import pandas as pd

    from reportgen.records.outcome import TEST

    folds = pd.Series(assignment.folds).convert_dtypes()
    sides = pd.Categorical.from_codes((folds == TEST).astype("int8"), pd.Index(["train", "test"]))
    return pd.DataFrame({"row": assignment.rows, "set": sides, "fold": folds.where(folds >= 0)})


def tables(outcome: "Outcome") -> dict[str, CsvTable]:
    """Every table, by the name of its file in tables/."""
    split = split_table(outcome.assignment).to_dict("split", index=False)
    return result_tables(outcome.results) | {
        "split": CsvTable(tuple(split["columns"]), split["data"])
    }
