"""Each family's model refitted on all training rows, and its record."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.analysis.evaluate.held_out import FinalTest, Link
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Candidate, Selection
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats
from reportgen.data.dataset import Dataset
from reportgen.engine.problem import Fits
from reportgen.engine.threads import in_parallel
from reportgen.records.model import IntervalRule, SavedModel
from reportgen.records.results import Chosen, ClassEquation, Model, Saved
from reportgen.records.scores import Dispersion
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
        each = [*map(self.encoder.in_own_units, self.model.intercepts.tolist(), self.model.slopes)]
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


def model_record(
    training: Training, selection: Selection, key: str, fitted: Refit, test: FinalTest | None
) -> Model:
    candidate, mean = selection.models[key], selection.models["mean"]
    encoder, penalty, penalized = fitted.encoder, candidate.penalty, fitted.fits.coefficients[0]
    names = [] if candidate.family == "mean" else encoder.term_names
    in_turn = training.coefficient_names(encoder) if names else []
    problem, batched = training.full(candidate.terms).problem, training.splits.partitions[0].batched
    components = penalty.components(candidate.alpha or 0) if penalty else None

    def named(values: Floats) -> dict[str, float]:
        return _named(in_turn, values)

    return Model(
        degree=candidate.terms.degree if names else 0,
        splines=bool(names) and candidate.terms.splines,
        alpha=None if components else candidate.alpha,
        l1_ratio=penalty.l1_ratio if penalty else None,
        gamma=penalty.gamma if penalty else None,
        components=components,
        glmnet=penalty.in_glmnet_terms(problem, candidate.alpha or 0) if penalty else None,
        train_loss=candidate.train,
        train_r2=1 - candidate.train / mean.train if mean.train else None,
        cv_loss=candidate.cv_loss,
        cv_se=float(training.statistics.standard_error(candidate.valid)),
        cv_r2=1 - candidate.cv_loss / mean.cv_loss if mean.cv_loss else None,
        fold_loss=[candidate.cv_loss] if batched else candidate.valid.tolist(),
        terms=len(names),
        nonzero=int(fitted.used.sum()),
        forced=int(fitted.used[encoder.free].sum()) if penalty else 0,
        **_equation(training, fitted, bool(names)),
        standardized=named(fitted.standardized),
        textbook=named(penalized) if encoder.options.textbook else None,
        test=test.scores[key] if test else None,
        separated=fitted.fits.separated,
    )


def _named(names: list[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, (values + 0.0).tolist(), strict=False))


def _equation(training: Training, fitted: Refit, has_terms: bool) -> dict[str, Any]:
    equations, several = fitted.in_own_units(), training.task.outputs
    names, in_turn = fitted.encoder.term_names, training.coefficient_names(fitted.encoder)
    by_class = {
        label: ClassEquation(intercept=intercept, coefficients=_named(names * has_terms, plain))
        for label, (intercept, plain) in zip(several, equations, strict=False)
    }
    return {
        "intercept": 0.0 if several else equations[0][0],
        "coefficients": _named(in_turn * has_terms, np.concatenate([own for _, own in equations])),
        "by_class": by_class or None,
    }


def refit_on_all_rows(
    training: Training, chosen: Candidate, settings: Settings
) -> tuple[Refit, Saved] | None:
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
    fitted, has_terms = refit(whole, chosen), chosen.family != "mean"
    return fitted, Saved(
        rows=len(cells),
        terms=len(fitted.used) * has_terms,
        nonzero=int(fitted.used.sum()),
        loss=float(fitted.fits.train_loss[0]),
        **_equation(whole, fitted, has_terms),
    )


def saved_model(
    dataset: Dataset,
    chosen: Chosen,
    fitted: Refit,
    spread: IntervalRule | Dispersion | None,
    tested: SavedModel | None = None,
) -> SavedModel:
    several = fitted.link.outputs > 1
    return SavedModel(
        task=dataset.task,
        exposure=dataset.record.exposure,
        target=dataset.target,
        features=dataset.features,
        family=chosen.family,
        degree=chosen.degree,
        alpha=chosen.alpha,
        l1_ratio=chosen.l1_ratio,
        kept_separated=fitted.kept_separated,
        preparation=fitted.encoder.stored(),
        intercept=0.0 if several else float(fitted.model.intercepts[0]),
        class_intercepts=tuple(fitted.model.intercepts.tolist()) * several,
        coefficients=tuple((fitted.model.slopes.ravel() + 0.0).tolist()),
        smearing=next(iter(fitted.link.smearing), None),
        log_bounds=fitted.link.bounds,
        tested=tested,
        interval=spread if isinstance(spread, IntervalRule) else None,
        dispersion=spread if isinstance(spread, Dispersion) else None,
    )
