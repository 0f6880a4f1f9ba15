"""Figures of what happens as a penalty grows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reportgen.analysis.judgements import Judgements
from reportgen.arrays import Floats
from reportgen.families import FAMILIES, Family
from reportgen.records.results import PenaltyPath, Results, Sweep
from reportgen.report import names, numbers
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.plan import WIDTH
from reportgen.report.figures.style import FAINT, INK, MUTED
from reportgen.report.vocabulary import vocabulary

_NAMED_PATHS = 7
_EXCESS_BANDS = (0.01, 0.03, 0.1, 0.3, 1.0)  # error above the lowest, as a share of it
_ALPHA_LABEL = "Penalty α (log scale)"


def alpha_axis(axes: Axes, alphas: Sequence[float]) -> float:
    """Set up a log axis for these alphas, and return the place on it that stands for 0."""
    positive = [alpha for alpha in alphas if alpha > 0] or [1.0]
    gap = max(10.0, (max(positive) / min(positive)) ** 0.2)
    zero = min(positive) / gap
    scales.logarithmic(axes, "x", [alpha or zero for alpha in alphas], pad=0.02)
    if 0 in alphas:
        places = [at for at in axes.get_xticks() if any(alphas) and at >= zero * gap**0.8]
        labels = [numbers.true_minus(numbers.ticks([at])[0]) for at in places]
        axes.set_xticks([zero, *places], ["0", *labels])
    return zero


def _tuning_axis(axes: Axes, path: PenaltyPath) -> Floats:
    """The places of the path's fits. Regularization always grows to the right."""
    if not path.components:
        zero = alpha_axis(axes, path.alphas)
        return np.array([alpha or zero for alpha in path.alphas])
    scales.logarithmic(axes, "x", path.components, pad=0.02)
    places = [count for count in (1, 2, 5, 10, 20, 50, 200, 1000) if count <= path.components[-1]]
    axes.set_xticks(places, map(str, places))
    axes.invert_xaxis()
    return np.array(path.components, float)


def sweep(figure: Figure, results: Results, family: str) -> None:
    swept, look = results.sweeps[family], FAMILIES[family]
    path = swept.paths[swept.best_path]
    styles = _path_styles(results, swept)
    labels = names.shorten(styles, 10)
    start = 3.15 + layout.margin_for(labels) + 0.1
    error = layout.add_axes(figure, 0.55, 0.68, 2.45, 0.9)
    kept = layout.add_axes(figure, 0.55, 0.37, 2.45, 0.22)
    paths = layout.add_axes(figure, start, 0.37, WIDTH - start - 0.56, 1.21)
    error.tick_params(labelbottom=False)
    for axes in (error, kept, paths):
        x = _tuning_axis(axes, path)
    xlabel = "Components (fewer to the right)" if path.components else _ALPHA_LABEL
    point = "o" if len(x) <= 12 else ""

    _errors(error, results, path, x, look, point)
    top = max(1, *path.nonzero)
    kept.set_ylim(-0.08 * top, 1.08 * top)
    kept.set_yticks([0, top], ["0", numbers.count(top)])
    kept.plot(x, path.nonzero, color=look.colour, marker=point, markersize=2.5)
    kept.set(xlabel=xlabel, ylabel="Terms")
    paths.set_xlabel(xlabel)
    _paths(paths, swept, x, dict(zip(styles, labels, strict=True)), styles, point)
    for axes in (error, kept, paths):
        axes.axvline(x[swept.minimum], color=INK, linewidth=0.6, zorder=1.5)
        axes.axvline(x[swept.one_se], color=INK, linestyle=marks.DOTTED, linewidth=0.9, zorder=1.5)
    lowest = vocabulary(results).loss.of(path.cv_loss[swept.minimum])
    error.plot(x[swept.minimum], lowest, **marks.family_style(look))
    name = marks.validation_name(results)
    handles = [
        marks.handle(f"{name} error ± 1 SE", color=look.colour),
        marks.handle("Training error", color=MUTED, linestyle=marks.DASHED),
        marks.handle("Minimum", color=INK, linewidth=0.6),
        marks.handle("One-standard-error choice", color=INK, linestyle=marks.DOTTED, linewidth=0.9),
    ]
    marks.legend(figure, handles)


def _path_styles(results: Results, swept: Sweep) -> dict[str, int]:
    """The terms to name. One that leads in the first family keeps its style in the others."""

    def leading(sweep: Sweep) -> list[str]:
        return [term for term, values in sweep.coefficients.items() if any(values)][:_NAMED_PATHS]

    first, own = leading(next(iter(results.sweeps.values()))), leading(swept)
    kept = {term: first.index(term) for term in own if term in first}
    free = (style for style in range(_NAMED_PATHS) if style not in kept.values())
    return {term: kept[term] if term in kept else next(free) for term in own}


def _errors(
    axes: Axes, results: Results, path: PenaltyPath, x: Floats, look: Family, point: str
) -> None:
    # Errors that explode or vanish at weak penalties run off the plot, to keep the minimum clear.
    lowest = min(path.cv_loss)
    ceiling = max(Judgements(results).wild_error, 2 * lowest)
    upper = max(np.add(path.cv_loss, path.cv_se))
    lower = max(min(*path.training_loss, lowest), lowest / 8)
    loss = vocabulary(results).loss
    note = scales.errors(axes, "y", loss.each([lower, lowest, min(upper, ceiling)]), widest=5)
    marks.band(axes, x, *loss.band(path.cv_loss, path.cv_se), look.colour)
    points: dict[str, Any] = {"marker": point, "markersize": 2.5}
    axes.plot(x, loss.each(path.training_loss), color=MUTED, linestyle=marks.DASHED, **points)
    axes.plot(x, loss.each(path.cv_loss), color=look.colour, **points)
    name = marks.loss_label(results)
    axes.set_ylabel(
        name + note * (names.width(name + note) * layout.EM < 1.1 * layout.length(axes, "y"))
    )


def _paths(
    axes: Axes, swept: Sweep, x: Floats, labels: dict[str, str], styles: dict[str, int], point: str
) -> None:
    lines = swept.coefficients
    in_view = [lines[term] for term in labels]
    ends = [end for values in in_view for end in (min(values), max(values))]
    axes.yaxis.tick_right()
    axes.yaxis.set_label_position("right")
    axes.yaxis.set_label_coords(1 + 0.42 / layout.length(axes, "x"), 0.5)
    axes.spines.left.set_visible(False)
    axes.spines.right.set_visible(True)
    axes.set_ylabel("Standardized coef.")
    scales.linear(axes, "y", [0, *ends, *(values[swept.minimum] for values in lines.values())])
    others = [np.column_stack([x, values]) for term, values in lines.items() if term not in labels]
    axes.add_collection(LineCollection(others, color=FAINT, linewidth=0.5, zorder=1))
    axes.axhline(0, **marks.REFERENCE)
    for term in labels:
        style = marks.line_style(styles[term])
        axes.plot(x, lines[term], linewidth=1, marker=point, markersize=2.5, **style)

    # Each name stands beside the weak-penalty end of its path, moved just enough to clear the next.
    ordered = sorted(labels, key=lambda term: lines[term][-1])
    to_axes = axes.transData - axes.transAxes
    wanted = [to_axes.transform((x[-1], lines[term][-1]))[1] for term in ordered]
    placed = spread_out(wanted, 1.15 * layout.EM / layout.length(axes, "y"))
    reach = -0.13 / layout.length(axes, "x")
    start = to_axes.transform((x[-1], 0))[0]
    for term, at, to in zip(ordered, wanted, placed, strict=True):
        colour = marks.line_style(styles[term])["color"]
        axes.text(1.15 * reach, to, labels[term], transform=axes.transAxes, size=8, color=colour,
                  ha="right", va="center_baseline")  # fmt: skip
        axes.plot([reach, 0, start], [to, at, at], transform=axes.transAxes, color=colour,
                  linewidth=0.4, clip_on=False)  # fmt: skip


def spread_out(wanted: Sequence[float], gap: float) -> list[float]:
    """Centres of labels `gap` high, wholly within 0 to 1, near the rising places wanted."""
    offsets = gap * np.arange(len(wanted))
    starts = np.array(wanted) - offsets
    # Halfway between pushing labels up and pushing them down, which makes the longest move least.
    starts = (np.maximum.accumulate(starts) + np.minimum.accumulate(starts[::-1])[::-1]) / 2
    return list(np.clip(starts, gap / 2, 1 - gap * (len(wanted) - 0.5)) + offsets)


def ratio_map(figure: Figure, results: Results, family: str) -> None:
    swept = results.sweeps[family]
    [axes] = layout.panels(figure, [0.75], top=0.27)
    step = -(-len(swept.paths) // 10)
    ratios = [numbers.literal_ratio(path.mix or path.l1_ratio or 0, 3) for path in swept.paths]
    scales.rows(axes, [ratio if row % step == 0 else "" for row, ratio in enumerate(ratios)])
    zero = alpha_axis(axes, [alpha for path in swept.paths for alpha in path.alphas])
    axes.set(xlabel=_ALPHA_LABEL, ylabel="Lasso’s share" if swept.paths[0].mix else "l1_ratio")

    loss = vocabulary(results).loss
    lowest = loss.of(min(min(path.cv_loss) for path in swept.paths))
    limits = [lowest * (1 + excess) for excess in _EXCESS_BANDS]
    colours = colormaps["BuGn"](np.linspace(0.92, 0.12, len(limits) + 1))
    for row, path in enumerate(swept.paths):
        logs = np.log10([alpha or zero for alpha in path.alphas])
        half = np.diff(logs) / 2 if len(logs) > 1 else np.array([-0.2])
        edges = 10 ** np.array([logs[0] - half[0], *(logs[1:] - half), logs[-1] + half[-1]])
        bands = np.searchsorted(limits, loss.each(path.cv_loss))
        starts = np.flatnonzero(np.diff(bands, prepend=-1))  # of each run of one shade
        cells = np.column_stack([edges[starts], np.diff(edges[starts], append=edges[-1])]).tolist()
        axes.broken_barh(cells, (row - 0.45, 0.9), color=colours[bands[starts]], linewidth=0.4)
    best = swept.paths[swept.best_path].alphas[swept.minimum] or zero
    style = marks.family_style(FAMILIES[family], hollow=True, color=INK, markersize=5, linestyle="")
    axes.plot(best, swept.best_path, clip_on=False, **style)
    labels = [*(f"≤ {numbers.percent(excess)}" for excess in _EXCESS_BANDS), "More"]
    shades = [Patch(color=c, label=label) for c, label in zip(colours, labels, strict=True)]
    handles = [
        marks.handle("Lowest error", **style),
        marks.handle("Above it by:", linestyle=""),
        *shades,
    ]
    marks.legend(figure, handles, handlelength=1, columnspacing=1)
