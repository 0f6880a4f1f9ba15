"""Features that are the target in disguise."""

import numpy as np
from scipy import stats

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.analysis.explain.describe import correlation_with, unit_columns
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.arrays import Floats
from reportgen.text import listed

_COPY = 0.9998
_NEAR_COPY = 0.995
_EXACT = 1e-6  # of the target's variance left over; rounded amounts of money leave about this
_MOST_AT_ONCE = 300
_MOST_STEPS = 12
_ROWS = 3000
_FEWEST_ROWS = 10


def target_leak(case: Case) -> CheckResult:
    sample, target = case.sample, case.target
    # With one feature, a close tie to the target is the study's result.
    if sample.count < _FEWEST_ROWS or len(case.dataset.features) < 2:
        return None
    shown = thin(sample.count, _ROWS)
    x, y = sample.x[shown], sample.y[shown]
    strengths, numeric = case.associations.strengths, case.associations.numeric
    suspects = np.flatnonzero(np.abs(strengths) > 0.15)
    suspects = suspects[np.argsort(-np.abs(strengths[suspects]), kind="stable")[:50]].tolist()
    copies = [
        k for k in suspects if abs(strengths[k]) >= _COPY or (k in numeric and _in_step(x[:, k], y))
    ]
    rest = np.array([k for k in numeric.tolist() if k not in copies], int)
    parts, how = rest[_exact_parts(x[:, rest], y)], "a weighted sum"
    if not len(parts) and y.min() > 0:
        positive = rest[np.fmin.reduce(x[:, rest], axis=0) > 0]
        parts, how = positive[_exact_parts(np.log(x[:, positive]), np.log(y))], "a product or ratio"
    if not copies and not len(parts):
        return "No feature is a copy of the target, and no few features add up to it."

    twins, pieces = [case.feature(k) for k in copies], [case.feature(k) for k in sorted(parts)]
    evidence = []
    if twins:
        verb = "matches" if len(twins) == 1 else "each match"
        evidence.append(
            f"{listed(twins)} {verb} {target} almost exactly, in value or in rank order."
        )
    if pieces:
        evidence.append(f"{target} is {how} of {listed(pieces)}, exact but for rounding.")
    columns = twins + pieces
    others = len(case.dataset.features) > len(columns)
    return Concern(
        "serious",
        " ".join(evidence) + " A model that sees the answer scores well without predicting it.",
        "Leave out what is computed from the target, or is known only once the target is.",
        columns,
        case.rerun_without(columns) if others else None,
    )


def _in_step(x: Floats, y: Floats) -> bool:
    """Whether x is a monotone function of y, allowing for the ties of rounding."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if len(np.unique(x)) < _FEWEST_ROWS:
        return False
    ranks = correlation_with(stats.rankdata(x)[:, None], stats.rankdata(y))[0]
    signed = x * np.sign(ranks)
    never_back = (np.diff(signed[np.lexsort([signed, y])]) >= 0).all()
    # A handful of rows can fall in order by the luck of a strong predictor.
    return bool((abs(ranks) >= _COPY or (never_back and abs(ranks) > 0.98)) and len(x) >= 20)


def _exact_parts(x: Floats, y: Floats) -> list[int]:
    """Columns that give y exactly; none if no such set is found."""
    shares, left = _linear_fit(x, y)
    complete = ~np.isnan(x[:, np.argsort(-shares)[:6]]).any(axis=1)
    if left > _EXACT and 2 * _FEWEST_ROWS <= complete.sum() < len(y):  # a gap would hide the sum
        shares, left = _linear_fit(x[complete], y[complete])
    return np.flatnonzero(shares > 10 * left**0.5 + 1e-7).tolist() if left <= _EXACT else []


def _linear_fit(x: Floats, y: Floats) -> tuple[Floats, float]:
    """The sizes of the standardized coefficients, and the share of variance left over."""
    shares = np.zeros(x.shape[1])
    if not x.shape[1] or np.ptp(y) == 0:
        return shares, 1.0
    columns, target = unit_columns(x), unit_columns(y)
    used = list(range(x.shape[1]))
    if len(used) > min(_MOST_AT_ONCE, len(y) // 2):
        used = _forward_selection(columns, target)
        columns = columns[:, used]
    inverse = np.linalg.pinv(columns.T @ columns, rcond=1e-12, hermitian=True)
    shares[used] = inverse @ (target @ columns)
    return np.abs(shares), float(np.sum((target - columns @ shares[used]) ** 2))


def _forward_selection(columns: Floats, residual: Floats) -> list[int]:
    """Add the column that helps most, for so few steps that chance cannot give an exact fit."""
    lengths, axes = np.einsum("ij,ij->j", columns, columns), np.empty((len(residual), 0))
    picked: list[int] = []
    for _ in range(min(_MOST_STEPS, max(2, len(residual) // 10))):
        gains = (residual @ columns) ** 2 / np.where(lengths > 1e-10, lengths, np.inf)
        if gains.max() < _EXACT**2:
            break
        picked.append(int(gains.argmax()))
        axis = columns[:, picked[-1]] - axes @ (columns[:, picked[-1]] @ axes)
        axis /= np.linalg.norm(axis)
        residual = residual - axis * (axis @ residual)
        lengths -= (axis @ columns) ** 2
        axes = np.column_stack([axes, axis])
    return picked or [0]


def near_copy(case: Case) -> CheckResult:
    strengths = np.abs(case.associations.strengths)
    near = (strengths >= _NEAR_COPY) & (strengths < _COPY)
    close = [case.feature(k) for k in np.flatnonzero(near).tolist()]
    if not close or len(strengths) == len(close) or case.sample.count < _FEWEST_ROWS:
        return None
    return Concern(
        "warning",
        f"The correlation of {listed(close)} with {case.target} is {_NEAR_COPY} or more in size, "
        "which is rare between quantities that are measured apart.",
        "Check that each is known before the target is; if not, leave it out.",
        close,
        case.rerun_without(close),
    )
