"""Figures of what happens as a penalty grows."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reportgen.analysis.results import Path, Results, Sweep
from reportgen.data.dataset import Floats
from reportgen.report import names, numbers
from reportgen.report.families import LOOKS, Look
from reportgen.report.figure_plan import WIDTH
from reportgen.report.figures import axes as ax
from reportgen.report.figures import marks
from reportgen.report.figures.plot import Plot
from reportgen.report.figures.style import FAINT, INK, MUTED

_NAMED_PATHS = 7
_EXCESS_BANDS = (0.01, 0.03, 0.1, 0.3, 1.0)  # error above the lowest, as a share of it
_ALPHA_LABEL = "Penalty α (log scale)"


def alpha_axis(axes: Plot, alphas: Sequence[float]) -> float:
    """Set up a log axis for these alphas, and return the place on it that stands for 0."""
    positive = [alpha for alpha in alphas if alpha > 0] or [1.0]
    gap = max(10.0, (max(positive) / min(positive)) ** 0.2)
    zero = min(positive) / gap
    ax.logarithmic(axes, "x", [alpha or zero for alpha in alphas], pad=0.02)
    if 0 in alphas:
        places = [at for at in axes.x.places if any(alphas) and at >= zero * gap**0.8]
        labels = [numbers.ticks([at])[0].replace("-", "−") for at in places]
        ax.set_ticks(axes, "x", [zero, *places], ["0", *labels])
    return zero


def sweep(figure: Figure, results: Results, family: str) -> None:
    swept, look = results.sweeps[family], LOOKS[family]
    path = swept.paths[swept.best_path]
    named = [term for term, values in swept.coefficients.items() if any(values)][:_NAMED_PATHS]
    labels = names.shorten(named, 10)
    start = 3.15 + ax.margin_for(labels) + 0.1
    error = Plot(figure, 0.55, 0.76, 2.45, 1.0)
    kept = Plot(figure, 0.55, 0.37, 2.45, 0.28)
    paths = Plot(figure, start, 0.37, WIDTH - start - 0.56, 1.39)
    error.x.has_texts = False
    for axes in (error, kept, paths):
        zero = alpha_axis(axes, path.alphas)
    x = np.array([alpha or zero for alpha in path.alphas])
    point = "o" if len(x) <= 12 else ""

    _errors(error, results, path, x, look, point)
    ax.linear(kept, "y", [0, max(1, *path.nonzero)], pad=0.08, whole=True)
    top = max(1, *path.nonzero)
    ax.set_ticks(kept, "y", [0, top], ["0", numbers.count(top)])
    kept.line(x, path.nonzero, color=look.colour, marker=point, markersize=2.5)
    kept.name(x=_ALPHA_LABEL, y="Terms")
    _paths(paths, swept, x, dict(zip(named, labels, strict=True)), look, point)
    for axes in (error, kept, paths):
        marks.level(axes, "x", x[swept.minimum], color=INK)
        marks.level(axes, "x", x[swept.one_se], color=INK, linestyle=marks.DOTTED, linewidth=0.9)
    error.line(x[swept.minimum], path.cv_mse[swept.minimum], **marks.marked(look))
    name = marks.error_name(results)
    keys = [
        marks.key(f"{name} error ± 1 SE", color=look.colour),
        marks.key("Training error", color=MUTED, linestyle=marks.DASHED),
        marks.key("Minimum", color=INK, linewidth=0.6),
        marks.key("One-standard-error choice", color=INK, linestyle=marks.DOTTED, linewidth=0.9),
    ]
    marks.legend(figure, keys)


def _errors(axes: Plot, results: Results, path: Path, x: Floats, look: Look, point: str) -> None:
    # Errors that explode or vanish at weak penalties run off the plot, to keep the minimum clear.
    lowest = min(path.cv_mse)
    ceiling = 2 * max(results.models["mean"].cv_mse, lowest)
    upper = max(np.add(path.cv_mse, path.cv_se))
    lower = max(min(*path.train_mse, lowest), lowest / 8)
    ax.errors(axes, "y", [lower, lowest, min(upper, ceiling)], widest=5)
    marks.band(axes, x, path.cv_mse, path.cv_se, look.colour)
    axes.line(x, path.train_mse, color=MUTED, linestyle=marks.DASHED, marker=point, markersize=2.5)
    axes.line(x, path.cv_mse, color=look.colour, marker=point, markersize=2.5)
    axes.y.label = marks.mse_name(results) + " (log scale)" * (
        axes.y.log and results.scale == "own"
    )


def _paths(
    axes: Plot, swept: Sweep, x: Floats, labels: dict[str, str], look: Look, point: str
) -> None:
    lines = swept.coefficients
    in_view = [lines[term] for term in labels]
    ends = [end for values in in_view for end in (min(values), max(values))]
    axes.y.on_right, axes.y.label_gap = True, 0.42
    axes.name(x=_ALPHA_LABEL, y="Standardized coefficient")
    ax.linear(axes, "y", [0, *ends, *(values[swept.minimum] for values in lines.values())])
    others = [(x, values) for term, values in lines.items() if term not in labels]
    marks.strokes(axes, others, color=FAINT, linewidth=0.5, marker=point, markersize=1.5)
    marks.level(axes, "y", 0)
    style = {"color": look.colour, "marker": point, "markersize": 2.5}
    marks.strokes(axes, [(x, values) for values in in_view], linewidth=1, **style)

    # Each name stands beside the weak-penalty end of its path, moved just enough to clear the next.
    ordered = sorted(labels, key=lambda term: lines[term][-1])
    wanted = [axes.y.share(lines[term][-1]) for term in ordered]
    placed = spread_out(wanted, 1.15 * ax.EM / axes.y.length)
    reach = -0.13 / axes.x.length
    start = axes.x.share(x[-1])
    for term, height in zip(ordered, placed, strict=True):
        axes.text(1.15 * reach, height, labels[term], transform=axes.shares, size=8,
                  ha="right", va="center_baseline")  # fmt: skip
    leaders = [([reach, 0, start], [to, at, at]) for at, to in zip(wanted, placed, strict=True)]
    marks.strokes(axes, leaders, transform=axes.shares, color=MUTED, linewidth=0.4, clip_on=False)


def spread_out(wanted: Sequence[float], gap: float) -> list[float]:
    """Places from 0 to 1, `gap` apart, as near as can be to the rising places wanted."""
    runs: list[list[float]] = []
    for index, place in enumerate(wanted):
        runs.append([place - index * gap])
        while len(runs) > 1 and np.mean(runs[-2]) > np.mean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    highest = 1 - gap * (len(wanted) - 1)
    starts = [float(np.clip(np.mean(run), 0, highest)) for run in runs for _ in run]
    return [start + index * gap for index, start in enumerate(starts)]


def ratio_map(figure: Figure, results: Results) -> None:
    swept = results.sweeps["elastic_net"]
    [axes] = ax.panels(figure, [0.75], top=0.27)
    step = -(-len(swept.paths) // 10)
    ratios = [numbers.literal_ratio(path.mix or path.l1_ratio or 0, 3) for path in swept.paths]
    ax.rows(axes, [ratio if row % step == 0 else "" for row, ratio in enumerate(ratios)])
    zero = alpha_axis(axes, [alpha for path in swept.paths for alpha in path.alphas])
    axes.name(x=_ALPHA_LABEL, y="Lasso’s share" if swept.paths[0].mix else "l1_ratio")

    lowest = min(min(path.cv_mse) for path in swept.paths)
    limits = [lowest * (1 + excess) for excess in _EXCESS_BANDS]
    cells: list[list[marks.Box]] = [[] for _ in range(len(limits) + 1)]
    for row, path in enumerate(swept.paths):
        logs = np.log10([alpha or zero for alpha in path.alphas])
        half = np.diff(logs) / 2 if len(logs) > 1 else np.array([-0.2])
        edges = 10 ** np.array([logs[0] - half[0], *(logs[1:] - half), logs[-1] + half[-1]])
        first = 0
        for shade, run in groupby(np.searchsorted(limits, path.cv_mse)):
            last = first + len(list(run))
            cells[shade].append((edges[first], edges[last], row - 0.45, row + 0.45))
            first = last
    colours = colormaps["BuGn"](np.linspace(0.92, 0.12, len(cells)))
    for boxes, colour in zip(cells, colours, strict=True):
        marks.boxes(axes, boxes, colour)
    best = swept.paths[swept.best_path].alphas[swept.minimum] or zero
    style = marks.marked(LOOKS["elastic_net"], hollow=True, color=INK, markersize=5, linestyle="")
    axes.line(best, swept.best_path, clip_on=False, **style)
    labels = [*(f"≤ {numbers.percent(excess)}" for excess in _EXCESS_BANDS), "More"]
    shades = [Patch(color=c, label=label) for c, label in zip(colours, labels, strict=True)]
    keys = [marks.key("Lowest error", **style), marks.key("Above it by:", linestyle=""), *shades]
    marks.legend(figure, keys, handlelength=1, columnspacing=1)
