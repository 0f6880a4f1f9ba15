"""Checks on the sweeps."""

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.text import listed


def not_converged(case: Case) -> CheckResult:
    if case.converged:
        return "Every fit of the sweeps met the solver's optimality conditions."
    return Concern(
        "warning",
        "Some fits of the sweeps stopped short of the solver's tolerance: the largest "
        f"optimality residual is {case.results.worst_optimality:.1e} standard deviations of the "
        "target. Their coefficients are approximate.",
        "Leave out the smallest alphas or the highest degree, or drop nearly identical columns.",
    )


def alpha_at_edge(case: Case) -> CheckResult:
    sweeps = {
        name.replace("_", " "): sweep
        for name, sweep in case.results.sweeps.items()
        if len(sweep.paths[0].alphas) > 1 and not sweep.paths[0].components
    }
    edges = {name: sweep for name, sweep in sweeps.items() if sweep.edge}
    if not edges:
        inside = f"For {listed(sweeps)}, the best alpha is not on an open edge of its grid."
        return inside if sweeps else None
    given = [name for name, sweep in edges.items() if sweep.user_grid]
    if given:
        return Concern(
            "warning",
            f"For {listed(given)}, the best alpha is at an end of the list that you gave, so a "
            "better one may lie beyond it.",
            "Widen the list, or let the grids come from the data.",
            command=case.rerun(ridge_alphas=None, lasso_alphas=None, enet_alphas=None),
        )
    evidence = []
    if low := [name for name, sweep in edges.items() if sweep.edge == "low"]:
        results = case.results
        scores = next(
            each.scores for each in results.term_sets if each.term_set == results.term_set
        )
        # With more terms than rows, even the weakest lasso penalty leads to another fit than OLS.
        own = {name: scores[name.replace(" ", "_")] for name in low}
        floor, plain = case.training.statistics.floor, scores[results.keys.unpenalized].cv_loss
        ahead = [name for name, s in own.items() if plain > max(s.cv_loss + s.cv_se, floor)]
        evidence.append(
            f"For {listed(low)}, the best alpha is the smallest that is tried. "
            + (
                f"Even so, {case.training.task.unpenalized_name} at this degree does worse than "
                f"{listed(ahead)}."
                if ahead
                else "Weaker penalties would only inflate the coefficients."
                if results.unpenalized_best.separated
                else "That penalty then adds nothing: an unpenalized fit at this degree is enough."
            )
        )
    if high := [name for name, sweep in edges.items() if sweep.edge == "high"]:
        evidence.append(
            f"For {listed(high)}, the best alpha is the largest tried, where the penalized terms "
            "are shrunk to almost nothing."
        )
    return Concern("info", " ".join(evidence), "Nothing needs to change.")
