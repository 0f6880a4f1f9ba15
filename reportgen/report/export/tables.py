"""Every table of a study in full, for tables/*.csv and for Python."""

from collections.abc import Callable

lazy import pandas as pd

from reportgen.records.data import MISSING_LEVEL
from reportgen.records.results import Model, Results, Saved
from reportgen.records.scores import AnyScores
from reportgen.report.export import diagnostic_tables
from reportgen.report.export.csv_table import CsvRow, CsvRows, CsvTable, by_row, ends_of, fields_of
from reportgen.report.level_order import with_levels_in_order
from reportgen.report.numbers import exponential
from reportgen.report.vocabulary import vocabulary
lazy from reportgen.records.outcome import TEST, Assignment, Outcome

# Each task's scores, and those of them that have an interval.
_SCORES = {
    "regression": ("mse rmse mae r2", "rmse"),
    "classes": ("log_loss brier auc accuracy",) * 2,
    "counts": ("deviance rmse mae", "deviance"),
}


def _columns(results: Results) -> CsvRows:
    for column in results.data.all_columns:
        yield fields_of(column, "name kind role reason unit missing distinct terms") | {
            "strength": results.profile.strengths.get(column.name),
            "notes": "; ".join(column.notes),
        }


def _correlations(results: Results) -> CsvRows:
    names = results.profile.correlation_columns
    for name, row in zip(names, results.profile.correlations, strict=True):
        yield from by_row({"other": names, "correlation": row}, {"column": name})


def _scaling(results: Results) -> CsvRows:
    spread = "min=minimum max=maximum mean sd"
    for each in results.scaling.inputs:
        spreads = fields_of(each.before, spread) | fields_of(each.after, spread, "scaled_")
        coefficients = fields_of(each, "unscaled_coefficient scaled_coefficient")
        yield {"input": each.name} | spreads | coefficients


def _degrees(results: Results) -> CsvRows:
    for degree in results.term_sets:
        for family, scores in degree.scores.items() or [(None, None)]:
            yield {
                **fields_of(degree, "degree terms gain gain_se skipped"),
                "family": family,
                **fields_of(scores, "train_loss cv_loss cv_se"),
                **fields_of(degree, "splines screened"),
            }


def _sweeps(results: Results) -> CsvRows:
    for family, sweep in results.sweeps.items():
        for path in sweep.paths:
            series = {
                "alpha": None if path.components else path.alphas,
                **fields_of(path, "train_loss cv_loss cv_se nonzero"),
                "gamma": [path.gamma] * len(path.alphas),
                **fields_of(path, "components refit_loss"),
            }
            yield from by_row(series, {"family": family, "l1_ratio": path.l1_ratio})


def _folds(results: Results) -> CsvRows:
    losses = {key: model.fold_loss for key, model in results.models.items()}
    for index, row in enumerate(by_row(losses)):
        repeat, fold = divmod(index, results.split.folds)
        yield {"repeat": repeat, "fold": fold} | row


def _models(results: Results) -> CsvRows:
    fields = "degree alpha l1_ratio terms nonzero intercept train_loss train_r2 cv_loss cv_se cv_r2"
    last = "splines gamma components" + " separated" * (results.task != "regression")
    last += " refit_loss refit_r2"
    for key, model in (results.models | {results.chosen.family: results.chosen}).items():
        row = {"model": key, "chosen": key == results.chosen.family} | fields_of(model, fields)
        yield row | _test_scores(results, model.test) | fields_of(model, last)


def _test_scores(results: Results, test: AnyScores | None) -> CsvRow:
    names, with_intervals = _SCORES[results.task]
    scores = fields_of(test, names, "test_")
    for name in with_intervals.split():
        scores |= ends_of(getattr(test, f"{name}_interval", None), f"test_{name}_")
    if results.scale == "log":
        scores |= fields_of(getattr(test, "log", None), "rmse r2", "test_log_")
    return scores


def _equation(model: Model | Saved) -> dict[str, float]:
    intercepts = {f"{c}: (intercept)": e.intercept for c, e in (model.by_class or {}).items()}
    return (intercepts or {"(intercept)": model.intercept}) | model.coefficients


def _coefficients(results: Results) -> CsvRows:
    chosen = results.chosen
    kinds = {"coefficient": _equation(chosen), "standardized": chosen.standardized}
    if chosen.textbook:
        kinds["textbook"] = chosen.textbook
    return _by_term(kinds)


def _all_coefficients(results: Results) -> CsvRows:
    models = {key: m for key, m in results.models.items() if key != "mean" and not m.separated}
    own_units = {key: model.coefficients for key, model in models.items()}
    return _by_term(own_units | {f"{k}_standardized": m.standardized for k, m in models.items()})


def _by_term(columns: dict[str, dict[str, float]]) -> CsvRows:
    for term in dict.fromkeys(term for column in columns.values() for term in column):
        yield {"term": term} | {name: column.get(term) for name, column in columns.items()}


def _contrasts(results: Results) -> CsvRows:
    for column, levels in results.chosen.contrasts.items():
        yield from by_row({"level": levels, "effect": levels.values()}, {"column": column})


def _importance(results: Results) -> CsvRows:
    for each in results.importance:
        row = fields_of(each, "column effect share direction rise rise_se")
        yield row | {"members": "; ".join(each.members)}


def _effects(results: Results) -> CsvRows:
    words = vocabulary(results)
    last = "class" if results.classes and not words.event else words.ratio.replace(" ", "_")
    for each in results.effects:
        changes = [(None, each.average, each.average_spread, each.ratio)] * (each.levels is None)
        gap = [(MISSING_LEVEL, each.gap, each.gap_spread, None)] * (each.gap is not None)
        spreads, ratios = each.level_spreads or {}, each.level_ratios or {}
        levels = [(k, v, spreads.get(k), ratios.get(k)) for k, v in (each.levels or {}).items()]
        for level, effect, ends, ratio in (*changes, *gap, *levels):
            row = {"column": each.column, "level": level, "effect": effect} | ends_of(ends)
            yield row | {last: each.of_class or ratio} if last else row


def _effect_curves(results: Results) -> CsvRows:
    for each in results.effects:
        if curve := each.curve:
            column, values = {"column": each.column}, {"value": curve.levels or curve.x}
            for label, shares in (curve.by_class or {}).items():
                yield from by_row(values | {"prediction": shares}, column | {"class": label})
            if not curve.by_class:
                yield from by_row(values | fields_of(curve, "prediction low high"), column)


def _reliability(results: Results) -> CsvRows:
    selected, reliable = fields_of(results.stability, "selected reliable").values()
    for name, share in (selected or {}).items():
        yield {"column": name, "selected": share, "reliable": name in reliable}


def _estimates(results: Results, key: str) -> CsvRows:
    ratio = vocabulary(results).ratio.replace(" ", "_")
    ratios = {ratio: "estimate", f"{ratio}_low": "low", f"{ratio}_high": "high"} if ratio else {}
    for each in results.estimates.terms if results.estimates and key in results.models else ():
        row = fields_of(each, "term estimate se p_value") | ends_of(each.interval)
        yield row | {k: None if row[v] is None else exponential(row[v]) for k, v in ratios.items()}


def _validation(results: Results) -> CsvRows:
    header = "column", "level", "train_mean", "test_mean", "train_sd", "test_sd", "difference"
    for each in results.validation.shifts if results.validation else ():
        cells = each.column, each.level, *each.means, *each.sds, each.difference
        yield dict(zip(header, cells, strict=True))


def _stability(results: Results) -> CsvRows:
    for term in results.stability.terms if results.stability else ():
        partners = "; ".join(f"{name} ({r:.2f})" for name, r in term.partners)
        yield fields_of(term, "term selected low high") | {"partners": partners}


def _checks(results: Results) -> CsvRows:
    fields = "code severity columns message remedy command"
    for found in results.findings:
        yield fields_of(found, fields) | {"columns": "; ".join(found.columns)}
    for passed in results.passed:
        yield fields_of(None, fields) | fields_of(passed, "code message") | {"severity": "passed"}


_BUILDERS: dict[str, Callable[[Results], CsvRows]] = {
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
    "learning_curve": lambda r: by_row(
        fields_of(r.learning_curve, "rows train_loss cv_loss cv_se")
    ),
    "bias_variance": lambda r: by_row(
        fields_of(r.bias_variance, "alpha=alphas variance train_loss")
    ),
    "nested": lambda r: by_row(
        fields_of(r.nested, "family=families degree=degrees loss=fold_loss")
    ),
    "checks": _checks,
}

TABLES = (*_BUILDERS, "split")


def result_tables(results: Results) -> dict[str, CsvTable]:
    """The tables that have rows in this study, other than the split."""
    results = with_levels_in_order(results)
    built = {name: list(build(results)) for name, build in _BUILDERS.items()}
    loss = results.keys.loss
    renamed = {f"{rows}loss": rows + loss for rows in ("", "train_", "refit_", "cv_")}
    if results.task != "regression":
        renamed |= {f"{rows}_r2": f"{rows}_d2" for rows in ("train", "refit", "cv")}
    return {
        name: CsvTable(tuple(renamed.get(k, k) for k in rows[0]), [tuple(r.values()) for r in rows])
        for name, rows in built.items()
        if rows
    }


def split_table(assignment: Assignment) -> pd.DataFrame:
    """It has a line for every row of the data, so its columns are compact."""
    folds = pd.Series(assignment.folds).convert_dtypes()
    sides = pd.Categorical.from_codes((folds == TEST).astype("int8"), pd.Index(["train", "test"]))
    return pd.DataFrame({"row": assignment.rows, "set": sides, "fold": folds.where(folds >= 0)})


def tables(outcome: Outcome) -> dict[str, CsvTable]:
    """Every table, by the name of its file in tables/."""
    split = split_table(outcome.assignment).to_dict("split", index=False)
    return result_tables(outcome.results) | {
        "split": CsvTable(tuple(split["columns"]), split["data"])
    }
