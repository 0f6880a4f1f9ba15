"""Each family's model refitted on all training rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.analysis.evaluate.held_out import Link
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Candidate, Selection
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats
from reportgen.engine.problem import Fits
from reportgen.engine.threads import in_parallel
from reportgen.settings import Settings


@dataclass(frozen=True)
class Refit:
    encoder: Encoder
    fits: Fits
    model: LinearModel
    link: Link
    standardized: Floats  # each output's in turn
    kept_separated: bool

    @property
    def used(self) -> Flags:
        """Whether any output has each term."""
        return np.asarray(self.model.slopes.any(axis=0))

    def in_own_units(self) -> list[tuple[float, Floats]]:
        """For each output."""
        intercepts, slopes = self.model.intercepts.tolist(), self.model.slopes
        each = [*map(self.encoder.in_own_units, intercepts, slopes, strict=True)]
        shift = float(np.mean([own for own, _ in each])) * (len(each) > 1)  # as glmnet has them
        return [(intercept - shift, plain) for intercept, plain in each]


def refit(training: Training, candidate: Candidate) -> Refit:
    full = training.full(candidate.terms)
    fits = full.on_every_row(partial(candidate.fit, reported=True))
    model = full.linear_model(fits)
    link = training.task.link(model, training)
    apart = bool(full.terms.free) and full.problem.free_alone().separated
    return Refit(full.terms, fits, model, link, (model.slopes * full.problem.sd).ravel(), apart)


def full_paths(training: Training, selection: Selection) -> dict[Penalty, Fits]:
    """Every path of the chosen degree, fitted on all training rows."""
    full = training.full(selection.terms)
    paths = [path for own in selection.paths.values() for path in own]
    fits = in_parallel(lambda path: path.penalty.fit(full, path.alphas), paths)
    return {path.penalty: each for path, each in zip(paths, fits, strict=True)}


def refit_all(training: Training, selection: Selection) -> dict[str, Refit]:
    distinct = list(dict.fromkeys(selection.models.values()))
    refits = dict(zip(distinct, in_parallel(partial(refit, training), distinct), strict=True))
    return {key: refits[candidate] for key, candidate in selection.models.items()}


def refit_on_all_rows(training: Training, chosen: Candidate, settings: Settings) -> Refit | None:
    """Once the test is over, its rows may teach too. The latest matter most to later ones."""
    splits = training.splits
    if splits.trains.all() or not (
        bool(settings.time) if settings.refit is None else settings.refit
    ):
        return None
    first = splits.partitions[0]
    cells = np.where(first.cells < 0, first.count - 1, first.cells).astype(first.cells.dtype)
    everything = replace(splits, partitions=[replace(first, cells=cells)])
    whole = Training(training.rows, everything, training.options, training.task, settings)
    return refit(whole, chosen)
