"""Each family's model refitted on all training rows, and the sweeps as the report shows them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.penalties import PENALIZED
from reportgen.analysis.results import Model, Path, Scores, Sweep
from reportgen.analysis.selection import Candidate, Selection
from reportgen.analysis.sweep import Trace, lowest, within_one_se
from reportgen.analysis.yardstick import Yardstick
from reportgen.data.dataset import Floats
from reportgen.engine.problem import Fits
from reportgen.engine.threads import in_parallel

_MOST_PATHS = 60
# Past this condition number, cross-products keep fewer than twelve digits.
_NEEDS_QR = 100


@dataclass(frozen=True)
class Refit:
    candidate: Candidate
    fits: Fits
    model: LinearModel

    @property
    def coefficients(self) -> Floats:
        """As the penalty sees them."""
        return self.fits.coefficients[0]

    @property
    def standardized(self) -> Floats:
        return self.model.slopes[0] * self.candidate.stage.full.problem.sd

    def record(self, mean: Candidate, yardstick: Yardstick, test: Scores | None) -> Model:
        candidate, full = self.candidate, self.candidate.stage.full
        encoder, penalty = full.terms, candidate.penalty
        names = [] if candidate.family == "mean" else encoder.term_names
        intercept, plain = encoder.in_own_units(
            float(self.model.intercepts[0]), self.model.slopes[0]
        )
        batched = candidate.stage.folds[0].partition.batched

        def named(values: Floats) -> dict[str, float]:
            return dict(zip(names, (values + 0.0).tolist(), strict=False))

        return Model(
            degree=candidate.stage.degree if names else 0,
            alpha=candidate.alpha,
            l1_ratio=penalty.l1_ratio if penalty else None,
            glmnet=penalty.in_glmnet_terms(full.problem, candidate.alpha or 0) if penalty else None,
            train_mse=candidate.train,
            train_r2=1 - candidate.train / mean.train if mean.train else None,
            cv_mse=candidate.cv_mse,
            cv_se=float(yardstick.standard_error(candidate.valid)),
            cv_r2=1 - candidate.cv_mse / mean.cv_mse if mean.cv_mse else None,
            fold_mse=[candidate.cv_mse] if batched else candidate.valid.tolist(),
            terms=len(names),
            nonzero=int(np.count_nonzero(self.coefficients)),
            forced=int(np.count_nonzero(self.coefficients[encoder.free])) if penalty else 0,
            intercept=intercept,
            coefficients=named(plain),
            standardized=named(self.standardized),
            textbook=None if encoder.rescale else named(self.coefficients),
            test=test,
        )


def refit(candidate: Candidate, start: Floats | None = None) -> Refit:
    full = candidate.stage.full
    if candidate.family != "mean" and not candidate.alpha:
        fits = full.ols(exact=needs_qr(full.unpenalized.singular_values))
    else:
        fits = candidate.fit(full, start)
    return Refit(candidate, fits, full.linear_model(fits.coefficients))


def needs_qr(singular_values: Floats) -> bool:
    return bool(len(singular_values) and singular_values[0] > _NEEDS_QR * singular_values[-1])


def full_paths(selection: Selection) -> dict[str, list[Fits]]:
    """Every trace of the chosen degree, fitted on all training rows."""
    full, traces = selection.stage.full, selection.stage.sweeps.traces

    def along(trace: Trace) -> Fits:
        return trace.penalty.fit_all(full, trace.alphas)

    fitted = iter(in_parallel(along, [trace for name in PENALIZED for trace in traces[name]]))
    return {name: [next(fitted) for _ in traces[name]] for name in PENALIZED}


def refit_all(selection: Selection, paths: dict[str, list[Fits]]) -> dict[str, Refit]:
    def one(key: str) -> Refit:
        candidate = selection.models[key]
        for trace, fits in zip(
            selection.stage.sweeps.traces.get(key, []), paths.get(key, []), strict=True
        ):
            if trace.penalty == candidate.penalty:
                return refit(
                    candidate, fits.coefficients[np.argmax(trace.alphas == candidate.alpha)]
                )
        return refit(candidate)

    same_ols = selection.models["ols_best"] is selection.models["ols"]
    keys = [key for key in selection.models if not (same_ols and key == "ols_best")]
    refits = dict(zip(keys, in_parallel(one, keys), strict=True))
    return {key: refits.get(key, refits["ols"]) for key in selection.models}


def sweep_record(
    selection: Selection,
    family: str,
    fits: Sequence[Fits],
    yardstick: Yardstick,
    curves_of: Callable[[LinearModel], Floats] | None,
) -> Sweep:
    full, traces = selection.stage.full, selection.stage.sweeps.traces[family]
    path, minimum = lowest(traces, yardstick)
    trace = traces[path]
    standardized = fits[path].coefficients * (full.problem.unit * full.problem.sd)
    # Terms that matter at the chosen alpha first, then those that do at any.
    weight = np.abs(standardized[minimum]) + 1e-6 * np.abs(standardized).max(axis=0)
    shown = [k for k in np.argsort(-weight, kind="stable")[:_MOST_PATHS] if weight[k] > 0]
    curves = None
    if curves_of:
        curves = curves_of(full.linear_model(fits[path].coefficients)).T.tolist()
    return Sweep(
        paths=[
            Path(
                l1_ratio=each.penalty.l1_ratio,
                mix=each.penalty.mix,
                alphas=each.alphas.tolist(),
                train_mse=each.train.tolist(),
                cv_mse=yardstick.mean(each.valid).tolist(),
                cv_se=yardstick.standard_error(each.valid).tolist(),
                nonzero=np.count_nonzero(fit.coefficients, axis=1).tolist(),
            )
            for each, fit in zip(traces, fits, strict=True)
        ],
        best_path=path,
        minimum=minimum,
        one_se=within_one_se(trace, minimum, yardstick),
        user_grid=trace.user_grid,
        extensions=sum(each.extensions for each in traces),
        edge=trace.edge(minimum),
        shape=_shape(trace, minimum, yardstick),
        coefficients={full.terms.term_names[k]: (standardized[:, k] + 0.0).tolist() for k in shown},
        curves=curves,
    )


def _shape(
    trace: Trace, minimum: int, yardstick: Yardstick
) -> Literal["u", "rising", "falling", "flat"]:
    means = yardstick.mean(trace.valid)
    high = (
        means > means[minimum] + yardstick.standard_error(trace.valid[:, minimum]) + yardstick.floor
    )
    strong, weak = high[:minimum].any(), high[minimum:].any()
    return "u" if strong and weak else "rising" if strong else "falling" if weak else "flat"


def equation_digits(fitted: Refit, rmse: float) -> int:
    """Enough that rounding the coefficients moves a prediction by under 2% of the error."""
    encoder = fitted.candidate.stage.full.terms
    intercept, plain = encoder.in_own_units(
        float(fitted.model.intercepts[0]), fitted.model.slopes[0]
    )
    ranges = encoder.ranges if encoder.component_ranges is None else encoder.component_ranges
    largest = np.abs(ranges).max(axis=1).tolist()
    parts = [
        plain[k] * math.prod(largest[f] for f in encoder.terms[k]) for k in np.flatnonzero(plain)
    ]
    size = math.hypot(intercept, *parts)
    if not size or not rmse:
        return 6
    return math.ceil(min(12, max(3, math.log10(size / (0.02 * rmse)) + 0.3)))
