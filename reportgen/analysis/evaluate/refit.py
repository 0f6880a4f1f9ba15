"""Each family's model refitted on all training rows, and its record."""

from dataclasses import dataclass
from functools import partial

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
from reportgen.records.results import Chosen, ClassEquation, Model
from reportgen.records.scores import Dispersion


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
        return [*map(self.encoder.in_own_units, self.model.intercepts.tolist(), self.model.slopes)]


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
    equations, several = fitted.in_own_units(), training.task.outputs
    in_turn = training.coefficient_names(encoder) if names else []
    problem, batched = training.full(candidate.terms).problem, training.splits.partitions[0].batched
    components = penalty.components(candidate.alpha or 0) if penalty else None

    def named(values: Floats, names: list[str] = in_turn) -> dict[str, float]:
        return dict(zip(names, (values + 0.0).tolist(), strict=False))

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
        intercept=0.0 if several else equations[0][0],
        coefficients=named(np.concatenate([plain for _, plain in equations])),
        standardized=named(fitted.standardized),
        textbook=named(penalized) if encoder.options.textbook else None,
        test=test.scores[key] if test else None,
        by_class={
            label: ClassEquation(intercept=intercept, coefficients=named(plain, names))
            for label, (intercept, plain) in zip(several, equations, strict=False)
        }
        or None,
        separated=fitted.fits.separated,
    )


def saved_model(
    dataset: Dataset, chosen: Chosen, fitted: Refit, spread: IntervalRule | Dispersion | None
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
        smearing=chosen.smearing,
        log_bounds=chosen.log_bounds,
        interval=spread if isinstance(spread, IntervalRule) else None,
        dispersion=spread if isinstance(spread, Dispersion) else None,
    )
