"""Marks a figure's panels in its SVG, so that the HTML can stack them on a narrow screen."""

from math import isclose

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

_SCALE_INCHES = 0.3  # narrower axes are a colour scale


def mark_panels(figure: Figure) -> None:
    """Axes get the id "panel-P-I", with "-rows-J" if their rows are named only on axes J."""
    every = figure.axes
    panels = list(range(len(every)))
    for index, axes in enumerate(every):
        for earlier, other in enumerate(every[:index]):
            if _belong_together(other, axes) or (earlier == index - 1 and _is_scale(axes)):
                panels[index] = panels[earlier]
    for index, axes in enumerate(every):
        named = (j for j, other in enumerate(every) if _names_rows_of(other, axes))
        rows = next((f"-rows-{j}" for j in named), "")
        axes.set_gid(f"panel-{panels[index]}-{index}{rows}")
        axes.yaxis.set_gid(f"rows-{index}")


def _is_scale(axes: Axes) -> bool:
    return bool(axes.bbox.width < _SCALE_INCHES * axes.figure.dpi)


def _belong_together(one: Axes, other: Axes) -> bool:
    """They overlap, or one stands on the other and shares its x axis."""
    stacked = isclose(one.bbox.x0, other.bbox.x0) and one.get_xlim() == other.get_xlim()
    shared = stacked and not (_is_labelled(one.xaxis) and _is_labelled(other.xaxis))
    return shared or one.bbox.fully_overlaps(other.bbox)


def _names_rows_of(one: Axes, other: Axes) -> bool:
    level = isclose(one.bbox.y0, other.bbox.y0) and one.get_ylim() == other.get_ylim()
    return one is not other and level and not _is_labelled(other.yaxis) and _is_labelled(one.yaxis)


def _is_labelled(axis: Axis) -> bool:
    return any(label.get_text() for label in axis.get_majorticklabels())
