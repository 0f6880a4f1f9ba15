"""The study, stage by stage."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.analysis import effects
from reportgen.analysis.baseline import baseline, scaling_check
from reportgen.analysis.budget import plan_degrees, term_budget
from reportgen.analysis.checks import Case, run_checks
from reportgen.analysis.describe import Associations, profile
from reportgen.analysis.design import Design
from reportgen.analysis.intervals import interval_rule
from reportgen.analysis.log_target import BackTransform
from reportgen.analysis.model import SavedModel
from reportgen.analysis.nested import nested_score
from reportgen.analysis.outcome import Outcome
from reportgen.analysis.preparation import Encoder
from reportgen.analysis.provenance import provenance
from reportgen.analysis.refit import Refit, equation_digits, full_paths, refit_all, sweep_record
from reportgen.analysis.resampling import Resampler
from reportgen.analysis.results import Chosen, Evidence, Model, Results, Scores
from reportgen.analysis.scores import score
from reportgen.analysis.scoring import Predictions, final_test, out_of_fold, residuals_record
from reportgen.analysis.selection import Progress, Selection, select
from reportgen.analysis.sweep import Sweeps
from reportgen.analysis.yardstick import Yardstick
from reportgen.data.dataset import Dataset
from reportgen.data.record import DataRecord
from reportgen.engine.problem import Fits
from reportgen.engine.threads import single_threaded_blas
from reportgen.settings import Settings


def run_study(
    dataset: Dataset,
    settings: Settings,
    progress: Progress = lambda _: None,
    executor: Executor | None = None,
) -> Outcome:
    with single_threaded_blas():
        progress("Splitting and preparing")
        return _study(Design.of(dataset, settings, executor), progress)


def _study(design: Design, progress: Progress) -> Outcome:
    dataset, settings, yardstick = design.dataset, design.settings, design.yardstick
    planned = plan_degrees(design.training, settings)
    selection = select(design.training, planned, yardstick, settings, progress)
    nested = nested_score(design, planned, progress) if settings.nested else None

    progress("Refitting and testing")
    paths = full_paths(selection)
    refits = refit_all(selection, paths)
    fitted = refits[selection.family]
    validated = out_of_fold(design, selection.chosen)
    linear = {key: each.model for key, each in refits.items()}
    backs = {key: back for key, each in linear.items() if (back := design.back_transform(each))}
    back = backs.get(selection.family)
    test = final_test(design, linear, backs, selection.family)
    models = {
        key: each.record(selection.models["mean"], yardstick, test.scores(key) if test else None)
        for key, each in refits.items()
    }
    in_own_units, own_cv = validated, None
    if back:
        rows = validated.rows
        in_own_units = Predictions(rows, dataset.y[rows], back(validated.predicted))
        own_cv = score(in_own_units.actual, in_own_units.predicted, design.weights_of(rows))

    progress("Measuring stability")
    stability = bias_variance = learning_curve = None
    if Resampler.possible(design):
        resampler = Resampler(design, selection)
        stability, bias_variance = resampler.on_halves(fitted)
        learning_curve = resampler.learning_curve()

    progress("Describing and checking")
    associations = Associations.of(design.sample, dataset.features)
    curve_rows = effects.curve_rows(design)
    curves_of = None if curve_rows is None else partial(design.in_own_units, x=curve_rows)
    solved: list[Sweeps | Fits] = [
        *(stage.sweeps for stage in selection.stages),
        *(fits for family in paths.values() for fits in family),
        *(each.fits for each in refits.values()),
    ]
    results = Results(
        provenance=provenance(dataset.record.name, settings),
        data=with_term_counts(dataset, design.training.encoder),
        scale="log" if back else "own",
        sampled_rows=design.sample.count if design.sample.count < design.training.rows else None,
        profile=profile(design.sample, dataset.features, associations),
        split=design.record(),
        scaling=scaling_check(design, selection.stages[0]),
        baseline=baseline(selection.stages[0]),
        degrees=selection.degrees,
        degree=selection.stage.degree,
        term_budget=term_budget(settings),
        sweeps={
            name: sweep_record(selection, name, fits, yardstick, curves_of)
            for name, fits in paths.items()
        },
        worst_optimality=max(each.optimality for each in solved),
        curves=None
        if curve_rows is None
        else effects.curves(design, selection, refits, curve_rows),
        models=models,
        chosen=_chosen(selection.family, models[selection.family], fitted, back, own_cv),
        verdict=selection.verdict,
        evidence=_evidence(selection, models, yardstick),
        test_comparison=test.comparison if test else None,
        residuals=residuals_record(test, in_own_units),
        importance=[] if selection.verdict == "no_signal" else effects.importance(design, fitted),
        stability=stability,
        learning_curve=learning_curve,
        bias_variance=bias_variance,
        nested=nested,
        findings=[],
        passed=[],
    )
    converged = all(each.converged for each in solved)
    findings, passed = run_checks(Case(design, results, associations, validated, test, converged))
    results = structs.replace(results, findings=findings, passed=passed)
    return Outcome(
        results, _saved_model(dataset, results.chosen, fitted, validated), design.assignment
    )


def with_term_counts(dataset: Dataset, encoder: Encoder) -> DataRecord:
    """The record of the data, with what preparation made of each feature."""
    counts = np.bincount(encoder.columns, minlength=len(dataset.features)).tolist()
    position = {rule.name: k for k, rule in enumerate(dataset.features)}
    columns = []
    for column in dataset.record.columns:
        if (k := position.get(column.name)) is not None:
            notes = column.notes
            if not counts[k]:
                notes += (
                    "makes no term: it does not vary among the training rows, rare levels aside",
                )
            elif k in encoder.pooled:
                notes += ("levels that are rare in the training rows are pooled as (other)",)
            column = structs.replace(column, terms=counts[k], notes=notes)
        columns.append(column)
    return structs.replace(dataset.record, columns=tuple(columns))


def _chosen(
    family: str, model: Model, fitted: Refit, back: BackTransform | None, own_cv: Scores | None
) -> Chosen:
    return Chosen(
        **structs.asdict(model),
        family=family,  # type: ignore[arg-type]
        clipping=effects.clipping(fitted),
        smearing=float(back.smearing[0]) if back else None,
        log_bounds=back.bounds if back else None,
        refit_mse=float(fitted.fits.train_mse[0]),
        out_of_fold=own_cv,
        equation_digits=equation_digits(fitted, float(fitted.fits.train_mse[0]) ** 0.5),
        contrasts=effects.contrasts(fitted),
    )


def _evidence(selection: Selection, models: dict[str, Model], yardstick: Yardstick) -> Evidence:
    candidates = dict(selection.models)
    if candidates["ols_best"] is candidates["ols"]:
        del candidates["ols_best"]
    winner = min(candidates, key=lambda key: max(candidates[key].cv_mse, yardstick.floor))
    best = candidates[winner].valid
    beaten = {
        key: yardstick.compare((winner, key), best, other.valid).better
        for key, other in candidates.items()
    }
    beaten["mean"] = selection.signal.better
    ties = [key for key in candidates if key != winner and not beaten[key]]
    return Evidence(
        method=yardstick.method,
        signal=selection.signal,
        regularization=selection.regularization,
        curvature=selection.curvature,
        winner=winner,
        ties=ties,
        simplest=min(
            (key for key in candidates if key in (winner, *ties)),
            key=lambda key: models[key].nonzero,
        ),
    )


def _saved_model(
    dataset: Dataset, chosen: Chosen, fitted: Refit, validated: Predictions
) -> SavedModel:
    predicted = validated.predicted
    if chosen.family == "mean":  # its folds' predictions differ, but not in level
        predicted = np.full(len(predicted), predicted.mean())
        validated = replace(validated, actual=predicted + validated.residuals)
    return SavedModel(
        target=dataset.target,
        features=dataset.features,
        family=chosen.family,
        degree=chosen.degree,
        alpha=chosen.alpha,
        l1_ratio=chosen.l1_ratio,
        preparation=fitted.candidate.stage.full.terms.stored(),
        intercept=float(fitted.model.intercepts[0]),
        coefficients=tuple((fitted.model.slopes[0] + 0.0).tolist()),
        smearing=chosen.smearing,
        log_bounds=chosen.log_bounds,
        interval=interval_rule(predicted, validated.actual, "log" if chosen.log_bounds else "own"),
    )
