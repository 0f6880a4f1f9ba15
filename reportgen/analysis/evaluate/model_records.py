"""Refitted models as results.json and model.json store them."""

from typing import Any

import numpy as np

from reportgen.analysis.evaluate.held_out import ErrorModel, FinalTest
from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.search.selection import Selection
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.data.dataset import Dataset
from reportgen.records.model import IntervalRule, SavedModel
from reportgen.records.results import Chosen, ClassEquation, Model, Saved
from reportgen.records.scores import Dispersion


def model_record(
    training: Training,
    selection: Selection,
    key: str,
    refits: dict[str, Refit],
    test: FinalTest | None,
) -> Model:
    candidate, mean, fitted = selection.models[key], selection.models["mean"], refits[key]
    refit_loss, mean_loss = (float(refits[each].fits.train_loss[0]) for each in (key, "mean"))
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
        refit_loss=refit_loss,
        refit_r2=1 - refit_loss / mean_loss if mean_loss else None,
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


def saved_record(training: Training, family: str, on_all_rows: Refit) -> Saved:
    has_terms = family != "mean"
    return Saved(
        rows=len(training.rows.y),
        terms=len(on_all_rows.used) * has_terms,
        nonzero=int(on_all_rows.used.sum()),
        loss=float(on_all_rows.fits.train_loss[0]),
        **_equation(training, on_all_rows, has_terms),
    )


def saved_model(
    dataset: Dataset,
    chosen: Chosen,
    fitted: Refit,
    error_model: ErrorModel,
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
        interval=error_model if isinstance(error_model, IntervalRule) else None,
        dispersion=error_model if isinstance(error_model, Dispersion) else None,
    )
