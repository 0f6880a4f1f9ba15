"""Figures that describe the training rows."""

from itertools import permutations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from msgspec.structs import replace

from reportgen.arrays import Floats
from reportgen.records.results import Panel, Profile, Results
from reportgen.report import names, numbers
from reportgen.report.figures import layout, marks, plan, scales
from reportgen.report.figures.style import INK, PALE, SLATE


def target(figure: Figure, results: Results) -> None:
    profile, classes = results.profile, names.shorten(results.classes or (), 9)
    margin = layout.margin_for(classes) if classes else 0.55
    if len(profile.correlation_columns) < 2:
        [left] = layout.panels(figure, [0.85 + margin], right=1.1)
    else:
        short = names.shorten(profile.correlation_columns, 11)
        labels = [f"{name}  {place}" for place, name in enumerate(short, 1)]
        left, right = layout.panels(figure, [margin, 0.25 + layout.margin_for(labels)], right=0.6)
        _correlations(figure, right, profile, labels)
    if results.class_rows:
        scales.rows(left, classes, slots=3)
        marks.bars(left, results.class_rows, map(numbers.count, results.class_rows))
        left.set(title="The classes", xlabel="Training rows")
        return
    marks.histogram(left, profile.histogram)
    label = marks.target_label(results, 19)
    left.set(title="Distribution of the target", xlabel=label, ylabel="Rows")


def _correlations(figure: Figure, axes: Axes, profile: Profile, labels: list[str]) -> None:
    size = len(labels)
    scales.rows(axes, labels)
    axes.set(title="Correlations between features", xlim=(-0.5, size - 0.5))
    axes.set_xticks(range(size), [str(place + 1) for place in range(size)])
    axes.tick_params(length=0, pad=4, labelsize=7.5)
    axes.spines.bottom.set_visible(False)
    correlations = np.array(profile.correlations)
    shades = ListedColormap(colormaps["PuOr"](np.linspace(0.08, 0.92, 11)))
    cells = axes.pcolormesh(
        range(size), range(size), correlations, cmap=shades, clim=(-1.1, 1.1), ec="white", lw=0.4
    )
    scale = layout.add_axes(figure, plan.WIDTH - 0.48, 0.37, 0.09, layout.length(axes, "y"))
    figure.colorbar(cells, scale).outline.set_visible(False)
    scale.set_yticks([-1, 0, 1], ["−1", "0", "+1"])
    # The numbers, or without room for them a dash, keep the sign readable in greyscale.
    inks = np.where(np.abs(correlations) > 0.7, "white", INK)
    if size > plan.NUMBERED_CORRELATIONS:
        ys, xs = np.nonzero(correlations < plan.DASHED_BELOW)
        axes.hlines(ys, xs - 0.13, xs + 0.13, inks[ys, xs].tolist(), linewidth=0.5)
        return
    for y, x in permutations(range(size), 2):
        text = numbers.true_minus(numbers.correlation(correlations[y, x]))
        points = min(7.5, 50 / len(text))
        axes.text(x, y, text, color=inks[y, x], size=points, ha="center", va="center_baseline")


def features(figure: Figure, results: Results) -> None:
    profile = results.profile
    panels = plan.plotted_features(results)
    highest = max((share for panel in panels for share in panel.trend_y), default=1)
    several = bool(panels[0].of_class)
    label = marks.target_label(results, figure.get_figheight() / layout.EM - 6)
    if results.classes:
        label = "Share of the class named" if several else f"Share of {label}"
    grid, kinds = layout.grid(figure, len(panels), 0.2, label), marks.kinds(results)
    room = layout.length(grid[0], "x") / layout.EM - 4.8
    titles = names.shorten((panel.column for panel in panels), room / (2 if several else 1))
    for axes, panel, title in zip(grid, panels, titles, strict=True):
        axes.tick_params(labelleft=axes.bbox.x0 == grid[0].bbox.x0)
        drawn = replace(panel, kind=kinds[panel.column])
        if results.classes:
            _class_panel(axes, drawn, profile.y, results.classes, highest)
        else:
            scales.linear(axes, "y", profile.y)
            _panel(axes, drawn, profile.y)
        if panel.of_class:
            title = (
                f"{names.shorten([panel.of_class], room - 1 - names.width(title))[0]}, by {title}"
            )
        symbol = "η" if panel.kind == "category" else "r"
        strength = numbers.true_minus(numbers.correlation(panel.strength))
        axes.set_title(f"{title}  ({symbol} = {strength})", size=8.5)


def _class_panel(
    axes: Axes, panel: Panel, y: list[float], classes: list[str], highest: float
) -> None:
    """One class against the rest: its rows along the top, and the others along the bottom."""
    own = np.equal(y, classes.index(panel.of_class or classes[-1]))
    top = highest if 0 < highest < 0.3 else 1  # a rare event's shares would lie flat
    scales.linear(axes, "y", [0, top], pad=0.2)
    heights = top * (own + (2 * own - 1) * _jitter(len(y), 0.04, 0.17))
    _panel(axes, panel, heights.tolist())


def _jitter(rows: int, low: float, high: float) -> Floats:
    return np.random.default_rng(round(100 * high)).uniform(low, high, rows)


def _panel(axes: Axes, panel: Panel, y: list[float]) -> None:
    x = np.array(panel.x, dtype=float)
    if panel.kind == "category":
        scales.levels(axes, panel.levels)
        x += _jitter(len(x), -0.25, 0.25)
    else:
        scales.feature(axes, panel.kind, x[np.isfinite(x)].tolist())
    marks.dots(axes, x, y)
    if len(y) >= plan.TREND_ROWS:
        # Each level has a short line of its own.
        across = np.add.outer([-0.33, 0.33], panel.trend_x) if panel.levels else panel.trend_x
        axes.plot(across, np.broadcast_to(panel.trend_y, np.shape(across)), color=INK, lw=1.1)


def scaling(figure: Figure, results: Results) -> None:
    inputs = plan.scaling_inputs(results)
    labels = names.shorten((each.name for each in inputs), 14)
    before, after = layout.panels(figure, [layout.margin_for(labels), 0.35])
    scales.rows(before, labels)
    scales.rows(after, [""] * len(labels))
    before.set(title="As given", xlabel="Each input’s own units")
    after.set(title="Standardized", xlabel="Standard deviations from the mean")
    for axes, spreads in (
        (before, [each.before for each in inputs]),
        (after, [each.after for each in inputs]),
    ):
        scales.linear(axes, "x", [end for each in spreads for end in (each.minimum, each.maximum)])
        ranges = [(s.minimum, s.maximum, row - 0.3, row + 0.3) for row, s in enumerate(spreads)]
        marks.boxes(axes, ranges, PALE)
        rows = np.arange(len(spreads))
        axes.vlines([each.mean for each in spreads], rows - 0.3, rows + 0.3, color=SLATE)
