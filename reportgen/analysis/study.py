"""The study, stage by stage."""

from concurrent.futures import Executor

from reportgen.analysis.checks import run_checks
from reportgen.analysis.checks.case import Case
from reportgen.analysis.evaluate.evaluation import Evaluation, evaluate, refit_selection
from reportgen.analysis.evaluate.model_records import saved_model
from reportgen.analysis.evaluate.nested import nested_if_needed
from reportgen.analysis.evaluate.reference import boost
from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.background import background
from reportgen.analysis.explain.effects import Explanation, explain
from reportgen.analysis.explain.importance import leave_out_in_turn
from reportgen.analysis.explain.measurements import Stages, measurements
from reportgen.analysis.explain.over_time import over_time
from reportgen.analysis.explain.resampling import Resampled, resample
from reportgen.analysis.search.selection import Selection, select
from reportgen.analysis.set_up import set_up
from reportgen.analysis.validate.training import Training
from reportgen.data.dataset import Dataset
from reportgen.engine.threads import single_threaded_blas, thread_pool
from reportgen.progress import Progress, silent
from reportgen.records.model import SavedModel
from reportgen.records.outcome import Outcome
from reportgen.records.results import Chosen, Measurements, Results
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
    assignment = training.splits.assignment(dataset)
    with thread_pool() as beside:  # boosting has one thread, and would leave the others idle
        boosted = beside.submit(boost, training)
        selection = select(training, settings, progress)
        nested = nested_if_needed(training, settings, progress)
        progress("Refitting")
        refitted = refit_selection(training, selection)

        progress("Measuring importance and stability")
        described = beside.submit(background, dataset, training, selection.degrees[0].degree)
        resampled = resample(
            training, selection, refitted.chosen, refitted.validated, settings.seed
        )
        explained = _explain(training, selection, refitted.chosen, resampled)

    progress("Testing and checking")
    evaluation = evaluate(training, selection, refitted, boosted.result(), settings)
    timed = over_time(as_read, training, evaluation, settings.seed)
    stages = Stages(
        assignment, selection, nested, evaluation, timed, resampled, explained, described.result()
    )
    measured = measurements(dataset, settings, training, stages)
    results = _check(dataset, settings, training, stages, measured)
    return Outcome(results, _model(as_read, results.chosen, evaluation), assignment)


def _explain(
    training: Training, selection: Selection, chosen: Refit, resampled: Resampled
) -> Explanation:
    if selection.verdict == "no_signal":
        return Explanation([], [], None)
    left_out = leave_out_in_turn(training, selection.chosen, chosen)
    return explain(training, chosen, resampled.refits, left_out)


def _check(
    dataset: Dataset, settings: Settings, training: Training, stages: Stages, measured: Measurements
) -> Results:
    evaluation = stages.evaluation
    case = Case(
        dataset=dataset,
        settings=settings,
        training=training,
        sample=stages.background.sample,
        associations=stages.background.associations,
        results=measured,
        validated=evaluation.validated,
        test=evaluation.test,
        converged=stages.selection.converged and all(each.converged for each in evaluation.fits),
    )
    return run_checks(case)


def _model(as_read: Dataset, chosen: Chosen, evaluation: Evaluation) -> SavedModel:
    tested = saved_model(as_read, chosen, evaluation.chosen, evaluation.error_model)
    if not evaluation.on_all_rows:
        return tested
    return saved_model(as_read, chosen, evaluation.on_all_rows, evaluation.error_model, tested)
