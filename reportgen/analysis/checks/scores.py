"""Checks on the test rows. They judge the chosen model, and change nothing about it."""

import math

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern, three_digits
from reportgen.analysis.evaluate.held_out import FinalTest
from reportgen.text import counted, term_set_name

# Ratios of RMSEs that count as a loss: where the paired interval is clear of 0, and where it is
# not. One wild error widens that interval as much as it raises the RMSE.
_LOSES_TO_THE_MEAN = 1.05, 1.3
_LOSES_TO_UNPENALIZED = 1.5, 2.0
_FEW_ROWS = 10
_LARGE_BIAS = 0.4  # of the RMSE, which for two classes is the root of the Brier score
_ALWAYS = 2.0  # against the mean, however few the rows


def worse_than_baseline(case: Case) -> CheckResult:
    if not case.test:
        return None
    task, chosen = case.training.task, case.results.chosen.family
    names = {"mean": f"always predicting {task.mean_name}"} | {
        key: f"{task.unpenalized_name} of {term_set_name(*case.results.models[key].term_set)}"
        for key in (task.keys.unpenalized, task.keys.unpenalized_best)
    }
    # Test rows without an event reward whichever fit is boldest.
    varies = np.ptp(case.dataset.y[case.test.chosen.rows]) > 0
    for scored, scale in ((case.test.logs, " on the log scale"), (case.test, "")):
        for key, name in names.items():
            if scored and (varies or key == "mean") and _loses(case, scored, key):
                own, other = (scored.scores[k].error for k in (chosen, key))
                return Concern(
                    "serious",
                    f"On the test rows, the chosen model's {task.error_name} is {three_digits(own)}"
                    f"{scale}, against {three_digits(other)} for {name}.",
                    "Do not use it until you know why. Look for a slip in the rows with the "
                    "largest errors, or for a change between the training and the test rows.",
                )
    baselines = {"mean": task.mean_name, task.keys.unpenalized: task.unpenalized_name}
    others = [name for key, name in baselines.items() if key != chosen.removesuffix("_best")]
    return f"On the test rows, the chosen model does not clearly lose to {' or to '.join(others)}."


def _loses(case: Case, scored: FinalTest, baseline: str) -> bool:
    task = case.training.task
    # As roots of mean losses, which the limits are for.
    own, other, mean = (
        scored.scores[key].error ** (1 if task.error_is_root else 0.5)
        for key in (case.results.chosen.family, baseline, "mean")
    )
    if own <= task.unbeatable * mean:
        return False
    if_clear, regardless = _LOSES_TO_THE_MEAN if baseline == "mean" else _LOSES_TO_UNPENALIZED
    if len(scored.chosen.rows) < _FEW_ROWS:
        return baseline == "mean" and own > _ALWAYS * other
    excess = scored.comparisons[baseline].interval
    return own > other * (if_clear if excess and excess[0] > 0 else regardless)


def test_far_from_cv(case: Case) -> CheckResult:
    chosen, task, rows = case.results.chosen, case.training.task, case.results.split.test_rows
    if not case.test or rows < 2:
        return None
    test, losses = (case.test.logs or case.test).scores[chosen.family], task.losses(case.validated)
    power = 2 if task.error_is_root else 1
    if min(test.error**power, chosen.cv_loss) <= case.training.statistics.floor:
        return None
    # On the log of the loss. The test rows' spread counts only as far as validation rows show it.
    per_row = float(losses.std() / losses.mean()) if losses.any() else 0.0
    fold_spread = chosen.cv_se / chosen.cv_loss
    expected = max(per_row, fold_spread * math.sqrt(case.results.split.train_rows)) / rows**0.5
    gap = math.log(test.error**power / chosen.cv_loss)
    scores = (
        f"{'On the log scale, the' if case.results.scale == 'log' else 'The'} {task.error_name} is "
        f"{three_digits(test.error)} on the test rows and "
        f"{three_digits(chosen.cv_loss ** (1 / power))} in CV"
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
        "Look for a few large errors. Meanwhile, quote the larger figure.",
    )


def recent_bias(case: Case) -> CheckResult:
    timed = case.results.over_time
    if not (timed and (bias := timed.latest.bias) and bias.interval):
        return None
    rows = f"the latest {counted(timed.latest.rows, 'row')}"
    if bias.interval[0] <= 0 <= bias.interval[1]:
        return f"In {rows}, the predictions are not clearly too high or too low."
    way, size = "low" if bias.value > 0 else "high", abs(bias.value)
    is_share = timed.latest.rmse is None
    rmse = timed.latest.rmse or (timed.latest.brier or 0) ** 0.5
    amount = f"{100 * size:.2g} percentage points" if is_share else three_digits(size)
    low, high = sorted(abs(end) * (100 if is_share else 1) for end in bias.interval)
    return Concern(
        "warning" if size > _LARGE_BIAS * rmse else "info",
        f"In {rows}, the tested model's predictions run too {way}, by {amount} on average (95% "
        f"interval: {three_digits(low)} to {three_digits(high)}). "
        "Later rows may be off in the same way.",
        "The saved model was refitted with these rows, which may close only part of the gap. "
        * bool(case.results.saved)
        + "Look for something that changed, and add it as a feature.",
    )
