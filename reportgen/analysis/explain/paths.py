"""The sweeps and the fitted curves, as the report shows them."""

from typing import Literal

import numpy as np

from reportgen.analysis.evaluate.refit import Refit, refit
from reportgen.analysis.search.cv_path import CvPath, lowest
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Selection
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.engine.problem import Fits
from reportgen.records.results import Curves, Model, PenaltyPath, Sweep

_MOST_TERMS = 60
_CURVE_POINTS = 80


def sweep_record(
    training: Training, selection: Selection, family: str, fits: dict[Penalty, Fits], model: Model
) -> Sweep:
    full, statistics = training.full(selection.terms), training.statistics
    paths, candidate = selection.paths[family], selection.models[family]
    best, minimum = lowest(paths, statistics)
    path, names = paths[best], training.coefficient_names(full.terms)
    standardized = full.problem.standardized(fits[path.penalty].coefficients)
    # Terms that matter at the chosen alpha first, then those that do at any.
    weight = np.abs(standardized[minimum]) + 1e-6 * np.abs(standardized).max(axis=0)
    shown = [k for k in np.argsort(-weight, kind="stable")[:_MOST_TERMS] if weight[k] > 0]
    along = None
    if (x := _curve_rows(training)) is not None:
        linear = full.linear_model(fits[path.penalty])
        along = training.task.link(linear, training)(linear.predict(x)).T.tolist()

    def path_record(each: CvPath) -> PenaltyPath:
        # At its own alpha, the family's model is the same fit, made more exactly.
        refitted = (each.alphas == candidate.alpha) & (each.penalty == candidate.penalty)
        own = fits[each.penalty]
        nonzero = full.problem.used(own.coefficients).sum(axis=1)
        if not each.penalty.lasso_share:  # descent skips moves that are below its tolerance
            nonzero[:] = model.nonzero
        return PenaltyPath(
            l1_ratio=each.penalty.l1_ratio,
            mix=each.penalty.mix,
            gamma=each.penalty.gamma,
            components=[*filter(None, map(each.penalty.components, each.alphas))] or None,
            alphas=each.alphas.tolist(),
            train_loss=each.train.tolist(),
            cv_loss=statistics.mean(each.valid).tolist(),
            cv_se=statistics.standard_error(each.valid).tolist(),
            nonzero=np.where(refitted, model.nonzero, nonzero).tolist(),
            refit_loss=np.where(refitted, model.training_loss, own.train_loss).tolist(),
        )

    return Sweep(
        paths=[path_record(each) for each in paths],
        best_path=best,
        minimum=minimum,
        one_se=path.within_one_se(minimum, statistics),
        user_grid=bool(path.penalty.listed),
        extensions=sum(each.extensions for each in paths),
        edge=path.edge(minimum),
        shape=_shape(path, minimum, statistics),
        coefficients={names[k]: (standardized[:, k] + 0.0).tolist() for k in shown},
        curves=along,
    )


def _shape(
    path: CvPath, minimum: int, statistics: CvStatistics
) -> Literal["u", "rising", "falling", "flat"]:
    means, error = statistics.mean(path.valid), statistics.standard_error(path.valid[:, minimum])
    high = means > means[minimum] + error + statistics.floor
    strong, weak = high[:minimum].any(), high[minimum:].any()
    return "u" if strong and weak else "rising" if strong else "falling" if weak else "flat"


def _curve_rows(training: Training) -> Floats | None:
    """Points along the only feature, if there is just one and it is no category."""
    features = training.options.features
    if len(features) > 1 or features[0].kind == "category" or training.task.outputs:
        return None
    return np.linspace(training.summary.low, training.summary.high, _CURVE_POINTS)


def curves(training: Training, selection: Selection, refits: dict[str, Refit]) -> Curves | None:
    if (x := _curve_rows(training)) is None:
        return None

    def along(fitted: Refit) -> list[float]:
        return fitted.link(fitted.model.predict(x))[:, 0].tolist()

    return Curves(
        column=training.options.features[0].name,
        x=x[:, 0].tolist(),
        by_degree={
            each.terms.degree: along(refit(training, each))
            for each in selection.unpenalized_by_degree
            if not each.terms.splines
        },
        by_family={key: along(each) for key, each in refits.items()},
    )
