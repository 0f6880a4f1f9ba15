"""Each family's model refitted on all training rows, and its record."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.evaluate.held_out import FinalTest, Link
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Candidate, Selection
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.data.dataset import Dataset
from reportgen.engine.problem import Fits
from reportgen.engine.threads import in_parallel
from reportgen.records.model import IntervalRule, SavedModel
from reportgen.records.results import Chosen, Model


@dataclass(frozen=True)
class Refit:
    encoder: Encoder
    fits: Fits
    model: LinearModel
    link: Link
    standardized: Floats

    @property
    def slopes(self) -> Floats:
        return self.model.slopes[0]

    def in_own_units(self) -> tuple[float, Floats]:
        return self.encoder.in_own_units(float(self.model.intercepts[0]), self.slopes)


def refit(training: Training, candidate: Candidate, rough: Floats | None = None) -> Refit:
    full = training.full(candidate.terms)
    unpenalized = candidate.family != "mean" and not candidate.alpha
    fits = full.unpenalized("all") if unpenalized else candidate.fit(full, rough)
    model = full.linear_model(fits.coefficients)
    link = training.task.link(model, training)
    return Refit(full.terms, fits, model, link, model.slopes[0] * full.problem.sd)


def full_paths(training: Training, selection: Selection) -> dict[Penalty, Fits]:
    """Every path of the chosen degree, fitted on all training rows."""
    full = training.full(selection.terms)
    paths = [path for own in selection.paths.values() for path in own]
    fits = in_parallel(lambda path: path.penalty.fit(full, path.alphas), paths)
    return {path.penalty: each for path, each in zip(paths, fits, strict=True)}


def refit_all(
    training: Training, selection: Selection, paths: dict[Penalty, Fits]
) -> dict[str, Refit]:
    def one(candidate: Candidate) -> Refit:
        for path in selection.paths.get(candidate.family, []):
            if path.penalty == candidate.penalty:
                at = np.argmax(path.alphas == candidate.alpha)
                return refit(training, candidate, paths[path.penalty].coefficients[at])
        return refit(training, candidate)

    distinct = list(dict.fromkeys(selection.models.values()))
    refits = dict(zip(distinct, in_parallel(one, distinct), strict=True))
    return {key: refits[candidate] for key, candidate in selection.models.items()}


def model_record(
    training: Training, selection: Selection, key: str, fitted: Refit, test: FinalTest | None
) -> Model:
    candidate, mean = selection.models[key], selection.models["mean"]
    encoder, penalty, penalized = fitted.encoder, candidate.penalty, fitted.fits.coefficients[0]
    names = [] if candidate.family == "mean" else encoder.term_names
    intercept, plain = fitted.in_own_units()
    problem, batched = training.full(candidate.terms).problem, training.splits.partitions[0].batched
    components = penalty.components(candidate.alpha or 0) if penalty else None

    def named(values: Floats) -> dict[str, float]:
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
        nonzero=int(np.count_nonzero(penalized)),
        forced=int(np.count_nonzero(penalized[encoder.free])) if penalty else 0,
        intercept=intercept,
        coefficients=named(plain),
        standardized=named(fitted.standardized),
        textbook=named(penalized) if encoder.options.textbook else None,
        test=test.scores[key] if test else None,
    )


def saved_model(
    dataset: Dataset, chosen: Chosen, fitted: Refit, interval: IntervalRule
) -> SavedModel:
    return SavedModel(
        target=dataset.target,
        features=dataset.features,
        family=chosen.family,
        degree=chosen.degree,
        alpha=chosen.alpha,
        l1_ratio=chosen.l1_ratio,
        preparation=fitted.encoder.stored(),
        intercept=float(fitted.model.intercepts[0]),
        coefficients=tuple((fitted.slopes + 0.0).tolist()),
        smearing=chosen.smearing,
        log_bounds=chosen.log_bounds,
        interval=interval,
    )
