"""Every table of a study in full, for tables/*.csv and for Python."""

from collections.abc import Callable
from itertools import repeat, zip_longest
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import astuple

from reportgen.records.data import MISSING_LEVEL
from reportgen.records.results import Model, Results, Saved
from reportgen.records.scores import AnyScores
from reportgen.report.export import diagnostic_tables
from reportgen.report.export.csv_table import NO_ENDS, CsvTable, fields_of, table_of
from reportgen.report.numbers import exponential
from reportgen.report.vocabulary import vocabulary

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.records.outcome import Assignment, Outcome

# Each task's scores, and those of them that have an interval.
_SCORES = {
    "regression": ("mse rmse mae r2", "rmse"),
    "classes": ("log_loss brier auc accuracy",) * 2,
    "counts": ("deviance rmse mae", "deviance"),
}


def _columns(results: Results) -> CsvTable:
    fields = "name kind role reason unit missing distinct terms"
    strengths = results.profile.strengths
    return table_of(
        f"{fields} strength notes",
        (
            (*fields_of(column, fields), strengths.get(column.name), "; ".join(column.notes))
            for column in results.data.all_columns
        ),
    )


def _correlations(results: Results) -> CsvTable:
    names, matrix = results.profile.correlation_columns, results.profile.correlations
    return table_of(
        "column other correlation",
        (
            (name, other, value)
            for name, row in zip(names, matrix, strict=True)
            for other, value in zip(names, row, strict=True)
        ),
    )


def _scaling(results: Results) -> CsvTable:
    coefficients = "unscaled_coefficient scaled_coefficient"
    return table_of(
        f"input min max mean sd scaled_min scaled_max scaled_mean scaled_sd {coefficients}",
        (
            (each.name, *astuple(each.before), *astuple(each.after), *fields_of(each, coefficients))
            for each in results.scaling.inputs
        ),
    )


def _degrees(results: Results) -> CsvTable:
    own, scores = "degree terms gain gain_se skipped", "train_loss cv_loss cv_se"
    return table_of(
        f"{own} family {scores} splines screened",
        (
            (
                *fields_of(degree, own),
                family,
                *fields_of(degree.scores.get(family or ""), scores),
                degree.splines,
                degree.screened,
            )
            for degree in results.term_sets
            for family in list[str | None](degree.scores) or [None]
        ),
    )


def _sweeps(results: Results) -> CsvTable:
    series = "alphas train_loss cv_loss cv_se nonzero"
    return table_of(
        "family l1_ratio alpha train_loss cv_loss cv_se nonzero gamma components",
        (
            (family, path.l1_ratio, None if count else alpha, *point, path.gamma, count)
            for family, sweep in results.sweeps.items()
            for path in sweep.paths
            for count, alpha, *point in zip(
                path.components or repeat(None), *fields_of(path, series), strict=False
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
    fields = "degree alpha l1_ratio terms nonzero intercept train_loss train_r2 cv_loss cv_se cv_r2"
    models = results.models | {results.chosen.family: results.chosen}
    last = "splines gamma components" + " separated" * (results.task != "regression")
    tests = {key: _test_scores(results, model.test) for key, model in models.items()}
    return table_of(
        f"model chosen {fields} {' '.join(f'test_{name}' for name in tests['mean'])} {last}",
        (
            (
                key,
                key == results.chosen.family,
                *fields_of(model, fields),
                *tests[key].values(),
                *fields_of(model, last),
            )
            for key, model in models.items()
        ),
    )


def _test_scores(results: Results, test: AnyScores | None) -> dict[str, float | None]:
    names, with_intervals = _SCORES[results.task]
    scores = dict(zip(names.split(), fields_of(test, names), strict=True))
    for name in with_intervals.split():
        ends = getattr(test, f"{name}_interval", None)
        scores[f"{name}_low"], scores[f"{name}_high"] = ends or NO_ENDS
    if results.scale == "log":
        scores["log_rmse"], scores["log_r2"] = fields_of(getattr(test, "log", None), "rmse r2")
    return scores


def _equation(model: Model | Saved) -> dict[str, float]:
    intercepts = {f"{c}: (intercept)": e.intercept for c, e in (model.by_class or {}).items()}
    return (intercepts or {"(intercept)": model.intercept}) | model.coefficients


def _coefficients(results: Results) -> CsvTable:
    chosen = results.chosen
    kinds = {"coefficient": _equation(chosen), "standardized": chosen.standardized}
    if chosen.textbook:
        kinds["textbook"] = chosen.textbook
    return _by_term(kinds)


def _all_coefficients(results: Results) -> CsvTable:
    models = {key: m for key, m in results.models.items() if key != "mean" and not m.separated}
    own_units = {key: model.coefficients for key, model in models.items()}
    return _by_term(own_units | {f"{k}_standardized": m.standardized for k, m in models.items()})


def _by_term(columns: dict[str, dict[str, float]]) -> CsvTable:
    terms = dict.fromkeys(term for column in columns.values() for term in column)
    rows = [(term, *(column.get(term) for column in columns.values())) for term in terms]
    return CsvTable(("term", *columns), rows)


def _contrasts(results: Results) -> CsvTable:
    contrasts = results.chosen.contrasts.items()
    return table_of(
        "column level effect",
        ((column, *effect) for column, levels in contrasts for effect in levels.items()),
    )


def _importance(results: Results) -> CsvTable:
    fields = "column effect share direction rise rise_se"
    rows = ((*fields_of(each, fields), "; ".join(each.members)) for each in results.importance)
    return table_of(f"{fields} members", rows)


def _effects(results: Results) -> CsvTable:
    rows: list[tuple[Any, ...]] = []
    for each in results.effects:
        changes = [(None, each.average, each.average_spread, each.ratio)] * (each.levels is None)
        gap = [(MISSING_LEVEL, each.gap, each.gap_spread, None)] * (each.gap is not None)
        spreads, ratios = each.level_spreads or {}, each.level_ratios or {}
        levels = [(k, v, spreads.get(k), ratios.get(k)) for k, v in (each.levels or {}).items()]
        for level, effect, ends, ratio in (*changes, *gap, *levels):
            rows.append((each.column, level, effect, *(ends or NO_ENDS), each.of_class or ratio))
    words = vocabulary(results)
    last = "class" if results.classes and not words.event else words.ratio.replace(" ", "_")
    header = f"column level effect low high {last}"
    return table_of(header, (row[: len(header.split())] for row in rows))


def _effect_curves(results: Results) -> CsvTable:
    curves = [(each.column, each.curve) for each in results.effects if each.curve]
    if any(curve.by_class for _, curve in curves):
        return table_of(
            "column class value prediction",
            (
                (column, label, *point)
                for column, curve in curves
                for label, shares in (curve.by_class or {}).items()
                for point in zip(curve.levels or curve.x, shares, strict=True)
            ),
        )
    return table_of(
        "column value prediction low high",
        (
            (column, *point)
            for column, curve in curves
            for point in zip_longest(
                curve.levels or curve.x, curve.prediction, curve.low or (), curve.high or ()
            )
        ),
    )


def _reliability(results: Results) -> CsvTable:
    selected, reliable = fields_of(results.stability, "selected reliable")
    rows = ((name, share, name in reliable) for name, share in (selected or {}).items())
    return table_of("column selected reliable", rows)


def _estimates(results: Results, key: str) -> CsvTable:
    terms = results.estimates.terms if results.estimates and key in results.models else ()
    fields = "term estimate se p_value"
    rows = [(*fields_of(each, fields), *(each.interval or NO_ENDS)) for each in terms]
    if not (ratio := vocabulary(results).ratio.replace(" ", "_")):
        return table_of(f"{fields} low high", rows)
    return table_of(
        f"{fields} low high {ratio} {ratio}_low {ratio}_high",
        ((*row, *(v if v is None else exponential(v) for v in (row[1], *row[4:]))) for row in rows),
    )


def _validation(results: Results) -> CsvTable:
    return table_of(
        "column level train_mean test_mean train_sd test_sd difference",
        (
            (each.column, each.level, *each.means, *each.sds, each.difference)
            for each in (results.validation.shifts if results.validation else ())
        ),
    )


def _stability(results: Results) -> CsvTable:
    fields = "term selected low high"
    return table_of(
        f"{fields} partners",
        (
            (*fields_of(term, fields), "; ".join(f"{name} ({r:.2f})" for name, r in term.partners))
            for term in (results.stability.terms if results.stability else ())
        ),
    )


def _series(header: str, record: Struct | None, names: str) -> CsvTable:
    return table_of(header, zip(*fields_of(record, names), strict=True) if record else ())


def _checks(results: Results) -> CsvTable:
    found = [
        (each.code, each.severity, "; ".join(each.columns), each.message, each.remedy, each.command)
        for each in results.findings
    ]
    passed = [(each.code, "passed", None, each.message, None, None) for each in results.passed]
    return table_of("code severity columns message remedy command", found + passed)


_BUILDERS: dict[str, Callable[[Results], CsvTable]] = {
    "columns": _columns,
    "correlations": _correlations,
    "scaling": _scaling,
    "degrees": _degrees,
    "sweeps": _sweeps,
    "folds": _folds,
    "models": _models,
    "coefficients": _coefficients,
    "saved_coefficients": lambda r: _by_term(
        {"coefficient": _equation(r.saved)} if r.saved else {}
    ),
    "all_coefficients": _all_coefficients,
    "contrasts": _contrasts,
    "importance": _importance,
    "effects": _effects,
    "effect_curves": _effect_curves,
    "reliability": _reliability,
    "ols": lambda r: _estimates(r, "ols"),
    "unpenalized": lambda r: _estimates(r, "unpenalized"),
    **diagnostic_tables.BUILDERS,
    "validation": _validation,
    "stability": _stability,
    "learning_curve": lambda r: _series(
        "rows train_loss cv_loss cv_se", r.learning_curve, "rows train_loss cv_loss cv_se"
    ),
    "bias_variance": lambda r: _series(
        "alpha variance train_loss", r.bias_variance, "alphas variance train_loss"
    ),
    "nested": lambda r: _series("family degree loss", r.nested, "families degrees fold_loss"),
    "checks": _checks,
}

TABLES = (*_BUILDERS, "split")


def result_tables(results: Results) -> dict[str, CsvTable]:
    """The tables that have rows in this study, other than the split."""
    built = {name: build(results) for name, build in _BUILDERS.items()}
    loss = results.keys.loss
    renamed = {f"{rows}loss": rows + loss for rows in ("", "train_", "cv_")}
    if results.task != "regression":
        renamed |= {"train_r2": "train_d2", "cv_r2": "cv_d2"}
    return {
        name: CsvTable(tuple(renamed.get(head, head) for head in table.header), table.rows)
        for name, table in built.items()
        if table.rows
    }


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
