"""The stages' results, assembled into the record that the checks and the report read."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.evaluate.evaluation import Evaluation
from reportgen.analysis.evaluate.model_records import model_record, saved_record
from reportgen.analysis.explain.background import Background
from reportgen.analysis.explain.describe import data_record, profile
from reportgen.analysis.explain.effects import Explanation
from reportgen.analysis.explain.equation import chosen_record
from reportgen.analysis.explain.paths import curves, sweep_record
from reportgen.analysis.explain.resampling import Resampled
from reportgen.analysis.explain.shifts import shifts
from reportgen.analysis.provenance import provenance
from reportgen.analysis.search.budget import term_budget
from reportgen.analysis.search.selection import Selection, evidence
from reportgen.analysis.validate.training import Training
from reportgen.data.dataset import Dataset
from reportgen.records.outcome import Assignment
from reportgen.records.results import Measurements, Nested
from reportgen.records.time import OverTime
from reportgen.settings import Settings


@dataclass(frozen=True)
class Stages:
    """What each stage of a study gave."""

    assignment: Assignment
    selection: Selection
    nested: Nested | None
    evaluation: Evaluation
    over_time: OverTime | None
    resampled: Resampled
    explained: Explanation
    background: Background


def measurements(
    dataset: Dataset, settings: Settings, training: Training, stages: Stages
) -> Measurements:
    task, splits = training.task, training.splits
    selection, evaluation = stages.selection, stages.evaluation
    explained, resampled, background = stages.explained, stages.resampled, stages.background
    test, validated, on_all_rows = evaluation.test, evaluation.validated, evaluation.on_all_rows
    family, refits, described = selection.family, evaluation.refits, background.sample
    models = {key: model_record(training, selection, key, refits, test) for key in refits}
    diagnostics = test.diagnostics if test else task.diagnostics(validated, splits.units)
    table, problem = background.estimates, training.full(selection.terms).problem
    validation = classes = class_rows = None
    if test and dataset.is_test is not None:
        moved = shifts(dataset, training)
        validation = task.validation(test.chosen, evaluation.error_model, splits.units, moved)
    if dataset.task == "classes":
        classes = list(dataset.target.levels)
        class_rows = np.bincount(dataset.y[splits.trains].astype(int), None, len(classes)).tolist()
    return Measurements(
        task=dataset.task,
        classes=classes,
        class_rows=class_rows,
        provenance=provenance(dataset.record.name, settings),
        data=data_record(dataset.record, training.encoder),
        scale=task.scale,
        sampled_rows=described.count if described.count < splits.train_rows else None,
        profile=profile(described, training.options, background.associations, task.outputs),
        split=splits.record(stages.assignment.folds, settings),
        scaling=background.scaling,
        baseline=background.baseline,
        degrees=[each for each in selection.degrees if not each.splines],
        spline_degrees=tuple(each for each in selection.degrees if each.splines),
        degree=selection.terms.degree,
        splines=selection.terms.splines,
        added_scale=training.options.added_scale,
        term_budget=term_budget(settings),
        least_alpha=problem.least_alpha or None,
        solver_rows=problem.sampled,
        sweeps={
            name: sweep_record(training, selection, name, evaluation.paths, models[name])
            for name in selection.paths
        },
        worst_optimality=max(selection.optimality, *(each.optimality for each in evaluation.fits)),
        curves=curves(training, selection, refits),
        models=models,
        chosen=chosen_record(
            family, models[family], evaluation.chosen, task.out_of_fold(validated)
        ),
        verdict=selection.verdict,
        evidence=evidence(selection, models, training.statistics),
        test_comparison=test.compared[task.keys.unpenalized_best] if test else None,
        **vars(diagnostics),
        importance=explained.importance,
        effects=tuple(explained.effects),
        interaction=explained.interaction,
        estimates=None if isinstance(table, str) else table,
        estimates_skipped=table if isinstance(table, str) else None,
        reference=evaluation.reference,
        validation=validation,
        stability=resampled.stability,
        learning_curve=resampled.learning_curve,
        bias_variance=resampled.bias_variance,
        nested=stages.nested,
        over_time=stages.over_time,
        saved=saved_record(training, family, on_all_rows) if on_all_rows else None,
    )
