"""The study, stage by stage."""

from concurrent.futures import Executor

from reportgen.analysis.checks import run_checks
from reportgen.analysis.checks.case import Case
from reportgen.analysis.evaluate.held_out import final_test, out_of_fold
from reportgen.analysis.evaluate.nested import nested_score
from reportgen.analysis.evaluate.refit import full_paths, model_record, refit_all, saved_model
from reportgen.analysis.explain.describe import Associations, Subsample, data_record, profile
from reportgen.analysis.explain.effects import chosen_record, importance
from reportgen.analysis.explain.paths import curves, sweep_record
from reportgen.analysis.explain.resampling import resample
from reportgen.analysis.provenance import provenance
from reportgen.analysis.search.budget import plan_degrees, term_budget
from reportgen.analysis.search.selection import Progress, evidence, select
from reportgen.analysis.set_up import set_up
from reportgen.data.dataset import Dataset
from reportgen.engine.threads import single_threaded_blas
from reportgen.records.outcome import Outcome
from reportgen.records.results import Measurements
from reportgen.settings import Settings


@single_threaded_blas()
def run_study(
    dataset: Dataset,
    settings: Settings,
    progress: Progress = lambda _: None,
    executor: Executor | None = None,
) -> Outcome:
    progress("Splitting and preparing")
    training = set_up(dataset, settings, executor)
    task, splits, assignment = training.task, training.splits, training.splits.assignment(dataset)
    planned = plan_degrees(training, settings)
    selection = select(training, planned, settings, progress)
    nested = nested_score(training, planned, settings, progress) if settings.nested else None

    progress("Refitting and testing")
    paths = full_paths(training, selection)
    refits = refit_all(training, selection, paths)
    family, fitted = selection.family, refits[selection.family]
    sample = Subsample.of(training, dataset.y, settings.seed)
    validated = out_of_fold(training, selection.chosen, fitted.link, sample.index, sample.x)
    test = final_test(training, {key: (r.model, r.link) for key, r in refits.items()}, family)
    models = {key: model_record(training, selection, key, r, test) for key, r in refits.items()}
    chosen = chosen_record(family, models[family], fitted, task.out_of_fold(validated))

    progress("Measuring stability")
    stability, bias_variance, learning = resample(
        training, selection, fitted, sample, settings.seed
    )

    progress("Describing and checking")
    associations = Associations.of(sample, dataset.features)
    scaling, baseline = task.baseline(training, planned[0].degree, sample.x)
    solved = [*paths.values(), *(each.fits for each in refits.values())]
    has_signal = selection.verdict != "no_signal"
    measured = Measurements(
        provenance=provenance(dataset.record.name, settings),
        data=data_record(dataset.record, training.encoder),
        scale=task.scale,
        sampled_rows=sample.count if sample.count < splits.train_rows else None,
        profile=profile(sample, dataset.features, associations),
        split=splits.record(assignment.folds, settings),
        scaling=scaling,
        baseline=baseline,
        degrees=selection.degrees,
        degree=selection.degree,
        term_budget=term_budget(settings),
        sweeps={
            name: sweep_record(training, selection.degree, own, paths)
            for name, own in selection.paths.items()
        },
        worst_optimality=max(selection.optimality, *(each.optimality for each in solved)),
        curves=curves(training, selection, refits),
        models=models,
        chosen=chosen,
        verdict=selection.verdict,
        evidence=evidence(selection, models, training.statistics),
        test_comparison=test.comparison if test else None,
        residuals=test.residuals if test else task.residuals(validated),
        importance=importance(fitted, sample, training.summary.mean) if has_signal else [],
        stability=stability,
        learning_curve=learning,
        bias_variance=bias_variance,
        nested=nested,
    )
    converged = selection.converged and all(each.converged for each in solved)
    case = Case(
        dataset, settings, training, sample, associations, measured, validated, test, converged
    )
    interval = task.interval_rule(validated, constant=family == "mean")
    return Outcome(run_checks(case), saved_model(dataset, chosen, fitted, interval), assignment)
