"""All that follows the choice: the refits, their held-out predictions and the test."""

from dataclasses import dataclass

from reportgen.analysis.evaluate.held_out import ErrorModel, FinalTest, Predictions, out_of_fold
from reportgen.analysis.evaluate.reference import Boosted, score_with_references
from reportgen.analysis.evaluate.refit import Refit, full_paths, refit_all, refit_on_all_rows
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Selection
from reportgen.analysis.validate.training import Training
from reportgen.engine.problem import Fits
from reportgen.records.results import Reference
from reportgen.settings import Settings


@dataclass(frozen=True)
class Refitted:
    paths: dict[Penalty, Fits]  # on all training rows
    refits: dict[str, Refit]
    chosen: Refit
    validated: Predictions  # the chosen model's, out of fold
    error_model: ErrorModel

    @property
    def fits(self) -> list[Fits]:
        return [*self.paths.values(), *(each.fits for each in self.refits.values())]


@dataclass(frozen=True)
class Evaluation(Refitted):
    test: FinalTest | None
    reference: Reference
    on_all_rows: Refit | None  # under --refit


def refit_selection(training: Training, selection: Selection) -> Refitted:
    paths, refits = full_paths(training, selection), refit_all(training, selection)
    chosen, sample = refits[selection.family], training.sample
    validated = out_of_fold(training, selection.chosen, chosen.link, sample.index, sample.x)
    error_model = training.task.error_model(validated, constant=selection.family == "mean")
    return Refitted(paths, refits, chosen, validated, error_model)


def evaluate(
    training: Training,
    selection: Selection,
    refitted: Refitted,
    boosted: Boosted | str,
    settings: Settings,
) -> Evaluation:
    test, reference = score_with_references(
        training, selection, refitted.refits, boosted, refitted.validated
    )
    on_all_rows = refit_on_all_rows(training, selection.chosen, settings)
    return Evaluation(**vars(refitted), test=test, reference=reference, on_all_rows=on_all_rows)
