"""The study, stage by stage."""

from concurrent.futures import Executor

import numpy as np

from reportgen.analysis.checks import run_checks
from reportgen.analysis.checks.case import Case
from reportgen.analysis.evaluate.held_out import out_of_fold
from reportgen.analysis.evaluate.nested import nested_if_needed
from reportgen.analysis.evaluate.reference import boost, score_with_references
from reportgen.analysis.evaluate.refit import (
    full_paths,
    model_record,
    refit_all,
    refit_on_all_rows,
    saved_model,
)
from reportgen.analysis.explain.baseline import geometry, on_inputs
from reportgen.analysis.explain.describe import Associations, data_record, profile
from reportgen.analysis.explain.effects import Explanation, explain
from reportgen.analysis.explain.equation import chosen_record
from reportgen.analysis.explain.estimates import estimates
from reportgen.analysis.explain.importance import leave_out_in_turn
from reportgen.analysis.explain.over_time import over_time
from reportgen.analysis.explain.paths import curves, sweep_record
from reportgen.analysis.explain.resampling import resample
from reportgen.analysis.explain.shifts import shifts
from reportgen.analysis.provenance import provenance
from reportgen.analysis.search.budget import term_budget
from reportgen.analysis.search.selection import evidence, select
from reportgen.analysis.set_up import set_up
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.engine.threads import single_threaded_blas, thread_pool
from reportgen.progress import Progress, silent
from reportgen.records.outcome import Outcome
from reportgen.records.results import Measurements
from reportgen.records.scores import Source
from reportgen.settings import Settings


@single_threaded_blas()
def run_study(
    as_read: Dataset,
    settings: Settings,
    progress: Progress = silent,
    executor: Executor | None = None,
) -> Outcome:
    progress("Splitting and preparing")
    dataset, training = set_up(as_read, settings, executor)
    task, splits, assignment = training.task, training.splits, training.splits.assignment(dataset)
    with thread_pool() as beside:  # boosting has one thread, and would leave the others idle
        boosted = beside.submit(boost, training)
        selection = select(training, settings, progress)
    nested = nested_if_needed(training, settings, progress)

    progress("Refitting and testing")
    paths = full_paths(training, selection)
    refits = refit_all(training, selection)
    family, fitted, sample = selection.family, refits[selection.family], training.sample
    validated = out_of_fold(training, selection.chosen, fitted.link, sample.index, sample.x)
    spread = task.error_model(validated, constant=family == "mean")
    test, reference = score_with_references(
        training, selection, refits, boosted.result(), validated
    )
    models = {key: model_record(training, selection, key, r, test) for key, r in refits.items()}
    chosen = chosen_record(family, models[family], fitted, task.out_of_fold(validated))
    validation = None
    if test and dataset.is_test is not None:
        validation = task.validation(test.chosen, spread, splits.units, shifts(dataset, training))

    held = test.chosen if test else validated
    source: Source = "test" if test else "out_of_fold"
    timed = over_time(as_read, training, source, held, spread, settings.seed)
    model, saved = saved_model(as_read, chosen, fitted, spread), None
    if on_all := refit_on_all_rows(training, selection.chosen, settings):
        model, saved = saved_model(as_read, chosen, on_all[0], spread, model), on_all[1]

    progress("Measuring importance and stability")
    resampled = resample(training, selection, fitted, validated, settings.seed)
    explained = Explanation([], [], None)
    if selection.verdict != "no_signal":
        left_out = leave_out_in_turn(training, selection.chosen, fitted)
        explained = explain(training, fitted, resampled.refits, left_out)

    progress("Describing and checking")
    observed, degree = task.observed(sample.index), selection.degrees[0].degree
    exposure = None if dataset.exposure is None else dataset.exposure[sample.index]
    described = Rows(
        sample.x, dataset.y[sample.index] if task.outputs else observed[:, 0], exposure
    )
    associations = Associations.of(described, observed, dataset.features)
    diagnostics = test.diagnostics if test else task.diagnostics(validated, splits.units)
    table, problem = estimates(training), training.full(selection.terms).problem
    classes = list(dataset.target.levels) if dataset.task == "classes" else None
    solved = [*paths.values(), *(each.fits for each in refits.values())]
    measured = Measurements(
        task=dataset.task,
        classes=classes,
        class_rows=np.bincount(dataset.y[splits.trains].astype(int), None, len(classes)).tolist()
        if classes
        else None,
        provenance=provenance(dataset.record.name, settings),
        data=data_record(dataset.record, training.encoder),
        scale=task.scale,
        sampled_rows=described.count if described.count < splits.train_rows else None,
        profile=profile(described, training.options, associations, task.outputs),
        split=splits.record(assignment.folds, settings),
        scaling=task.scaling(on_inputs(training, degree), sample.x),
        baseline=geometry(training, degree),
        degrees=[each for each in selection.degrees if not each.splines],
        spline_degrees=tuple(each for each in selection.degrees if each.splines),
        degree=selection.terms.degree,
        splines=selection.terms.splines,
        added_scale=training.options.added_scale,
        term_budget=term_budget(settings),
        least_alpha=problem.least_alpha or None,
        solver_rows=problem.sampled,
        sweeps={
            name: sweep_record(training, selection.terms, own, paths)
            for name, own in selection.paths.items()
        },
        worst_optimality=max(selection.optimality, *(each.optimality for each in solved)),
        curves=curves(training, selection, refits),
        models=models,
        chosen=chosen,
        verdict=selection.verdict,
        evidence=evidence(selection, models, training.statistics),
        test_comparison=test.compared[task.keys.unpenalized_best] if test else None,
        **vars(diagnostics),
        importance=explained.importance,
        effects=tuple(explained.effects),
        interaction=explained.interaction,
        estimates=None if isinstance(table, str) else table,
        estimates_skipped=table if isinstance(table, str) else None,
        reference=reference,
        validation=validation,
        stability=resampled.stability,
        learning_curve=resampled.learning_curve,
        bias_variance=resampled.bias_variance,
        nested=nested,
        over_time=timed,
        saved=saved,
    )
    converged = selection.converged and all(each.converged for each in solved)
    case = Case(
        dataset, settings, training, described, associations, measured, validated, test, converged
    )
    return Outcome(run_checks(case), model, assignment)
