"""Checks on the test rows. They judge the chosen model, and change nothing about it."""

import math

from reportgen.analysis.checks.case import Case, CheckResult, Concern, figure
from reportgen.analysis.evaluate.held_out import BASELINES, FinalTest
from reportgen.text import term_set_name

# Ratios of RMSEs that count as a loss: where the paired interval is clear of 0, and where it is
# not. One wild error widens that interval as much as it raises the RMSE.
_LOSES_TO_THE_MEAN = 1.05, 1.3
_LOSES_TO_OLS = 1.5, 2.0
_FEW_ROWS = 10
_ALWAYS = 2.0  # against the mean, however few the rows


def worse_than_baseline(case: Case) -> CheckResult:
    if not case.test:
        return None
    for scored, scale in ((case.test.logs, " on the log scale"), (case.test, "")):
        for key in BASELINES:
            if scored and _loses(scored, case.results.chosen.family, key):
                own, other = (scored.scores[k].rmse for k in (case.results.chosen.family, key))
                terms = term_set_name(*case.results.models[key].term_set)
                name = "always predicting the mean" if key == "mean" else f"OLS of {terms}"
                return Concern(
                    "serious",
                    f"On the test rows, the chosen model has an RMSE of {figure(own)}{scale}, "
                    f"against {figure(other)} for {name}.",
                    "Do not use it until you know why. Look for a slip in the rows with the "
                    "largest errors, or for a change between the training and the test rows.",
                )
    family = case.results.chosen.family.removesuffix("_best")
    others = [name for key, name in (("mean", "the mean"), ("ols", "OLS")) if key != family]
    return f"On the test rows, the chosen model does not clearly lose to {' or to '.join(others)}."


def _loses(scored: FinalTest, chosen: str, baseline: str) -> bool:
    own, other = scored.scores[chosen].rmse, scored.scores[baseline].rmse
    if own <= 1e-3 * scored.scores["mean"].rmse:
        return False
    if_clear, regardless = _LOSES_TO_THE_MEAN if baseline == "mean" else _LOSES_TO_OLS
    if len(scored.chosen.rows) < _FEW_ROWS:
        return baseline == "mean" and own > _ALWAYS * other
    excess = scored.excess[baseline]
    return own > other * (if_clear if excess and excess[0] > 0 else regardless)


def test_far_from_cv(case: Case) -> CheckResult:
    chosen, squares = (
        case.results.chosen,
        (case.training.rows.y[case.validated.rows] - case.validated.linear) ** 2,
    )
    test, rows = (
        case.test and (case.test.logs or case.test).scores[chosen.family],
        case.results.split.test_rows,
    )
    if not test or rows < 2 or min(test.mse, chosen.cv_loss) <= case.training.statistics.floor:
        return None
    # On the log of MSE. The test rows' own spread counts only as far as validation rows show it.
    per_row = float(squares.std() / squares.mean()) if squares.any() else 0.0
    fold_spread = chosen.cv_se / chosen.cv_loss
    expected = max(per_row, fold_spread * math.sqrt(case.results.split.train_rows)) / rows**0.5
    gap = math.log(test.mse / chosen.cv_loss)
    scores = (
        f"{'On the log scale, ' * (case.results.scale == 'log')}RMSE is {figure(test.rmse)} on "
        f"the test rows and {figure(chosen.cv_loss**0.5)} in CV"
    )
    if abs(gap) < max(math.log(1.25), 3 * math.hypot(expected, fold_spread)):
        return f"{scores}: no clear disagreement."
    return Concern(
        "warning",
        f"{scores}, further apart than chance readily explains. "
        + (
            "The test rows may differ from the training rows, or hold an outlier."
            if gap > 0
            else "The test rows are easier than the training rows, so their score may flatter."
        ),
        "Look at the residuals for a few large errors. Meanwhile, quote the larger figure.",
    )
