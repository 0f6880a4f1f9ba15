"""The limits and ticks of an axis, for each kind of value."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reportgen.report import names, numbers
from reportgen.report.figures.layout import EM, Side, length
from reportgen.report.figures.style import FONT_SIZE

_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 1}
_LONGEST_CODE = 4  # letters


def _crowded(axes: Axes, side: Side, labels: list[str]) -> bool:
    widest = EM * max((names.width(numbers.true_minus(label)) for label in labels), default=0)
    return side == "x" and (widest + EM / 2) * len(labels) > length(axes, side)


def _set_number_ticks(axes: Axes, side: Side, places: list[float], labels: list[str]) -> None:
    labels = [numbers.true_minus(label) for label in labels]
    step = 2 if len(labels) > 2 and _crowded(axes, side, labels) else 1
    getattr(axes, f"{side}axis").set_ticks(places[::step], labels[::step])


def _room_for_ticks(axes: Axes, side: Side) -> int:
    fewest, spacing = (3, 0.42) if side == "x" else (4, 0.22)
    return min(7, max(fewest, round(length(axes, side) / spacing)))


def linear(
    axes: Axes, side: Side, values: Iterable[float], *, pad: float = 0.05, whole: bool = False
) -> None:
    """Fit a linear axis around the values."""
    ends = list(values)
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    if high - low <= 1e-13 * abs(high):
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    low, high = low - pad * (high - low), high + pad * (high - low)
    axes.set(**{f"{side}lim": (low, high)})
    # The locator takes a very small range for none at all, so it works on a rescaled one.
    unit = 1.0 if whole else 10.0 ** math.floor(math.log10(high - low))
    locator = MaxNLocator(_room_for_ticks(axes, side), steps=[1, 2, 5, 10], integer=whole)
    found = [unit * round(each, 6) for each in locator.tick_values(low / unit, high / unit)]
    places = [each for each in found if low <= each <= high]
    labels, note = _short_labels(places, 3.0 if side == "y" else 4.5)
    if note:
        x, y, align = (1, 0.03, "right") if side == "x" else (0.03, 0.92, "left")
        note = numbers.true_minus(f"{side} = {note}")
        axes.text(x, y, note, ha=align, size=7, transform=axes.transAxes, bbox=_BACKING)
    _set_number_ticks(axes, side, places, labels)


def _short_labels(places: list[float], room: float) -> tuple[list[str], str]:
    """Labels within `room` ems. They may leave out a factor or an origin, which a note gives."""

    def fit(labels: list[str]) -> bool:
        return len(set(labels)) == len(labels) and all(
            names.width(numbers.true_minus(each)) <= room for each in labels
        )

    if fit(labels := numbers.ticks(places)):
        return labels, ""
    unit = 10.0 ** math.floor(math.log10(max(map(abs, places))))
    if fit(labels := numbers.ticks([each / unit for each in places])):
        return labels, f"label × {numbers.number(unit)}"
    steps = [float(f"{each - places[0]:.3g}") for each in places]
    return numbers.ticks(steps), f"label + {numbers.number(places[0], 15)}"


def logarithmic(axes: Axes, side: Side, values: Iterable[float], *, pad: float = 0.05) -> None:
    """Fit a log axis around the positive values. Zeros are drawn at its lower end."""
    logs = [math.log10(value) for value in values if value > 0] or [0.0]
    margin = pad * (max(logs) - min(logs)) or 0.5
    low, high = max(min(logs) - margin, -307), min(max(logs) + margin, 307)
    axes.set(**{f"{side}scale": "log", f"{side}lim": (10**low, 10**high)})
    axes.minorticks_off()
    most = _room_for_ticks(axes, side) + 1
    for places in _round_logarithms(low, high):
        labels = [numbers.ticks([each])[0] for each in places]
        if len(places) <= 2 or (len(places) <= most and not _crowded(axes, side, labels)):
            break
    if len(places) < 2:  # too short a range for two round numbers
        places = [float(f"{10 ** (low + share * (high - low)):.3g}") for share in (0.15, 0.85)]
        labels = numbers.ticks(places)
    _set_number_ticks(axes, side, places, labels)


def _round_logarithms(low: float, high: float) -> Iterator[list[float]]:
    """Ever sparser ticks between two powers of ten."""
    powers = range(math.floor(low), math.ceil(high) + 1)
    for leads in ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        candidates = (float(f"{lead}e{power}") for power in powers for lead in leads)
        places = [each for each in candidates if 10**low <= each <= 10**high]
        yield places
    for step in range(2, len(places)):
        yield places[(len(places) - 1) % step // 2 :: step]


def errors(
    axes: Axes, side: Side, values: Iterable[float], *, pad: float = 0.06, widest: float = 12
) -> str:
    """An axis for errors, logarithmic if one dwarfs the rest. Returns a note for its label."""
    given = sorted(values)
    positive = [value for value in given if value > 0]
    if positive and positive[-1] > widest * positive[0]:
        logarithmic(axes, side, positive, pad=pad)
        return " (log scale)"
    linear(axes, side, given, pad=pad)
    return ""


def share(axes: Axes, side: Side) -> None:
    """From 0 to 1."""
    axes.set(**{f"{side}lim": (-0.04, 1.04)})
    _set_number_ticks(axes, side, [0, 0.5, 1], ["0", "0.5", "1"])


def feature(axes: Axes, kind: str, values: Sequence[float]) -> None:
    """The x axis for a number, a date that is held as days, or a season's day of the year."""
    linear(axes, "x", values)
    if kind == "season":
        axes.set_xticks([0, 90, 181, 273], ["Jan", "Apr", "Jul", "Oct"])
    elif kind != "date" and len(pair := sorted(set(values))) == 2:  # nothing lies between them
        labels = numbers.ticks(pair)
        if labels[0] != labels[1] and max(map(len, labels)) <= _LONGEST_CODE:
            _set_number_ticks(axes, "x", pair, labels)
    elif kind == "date" and values:
        low, high = min(values), max(values)
        places = np.linspace(low, high, 2 * max(2, min(6, int(length(axes, "x") / 0.7))) + 1)[1::2]
        step = (high - low) / len(places)
        unit = "Y" if step > 700 else "M" if step > 31 else "D" if step > 1 else "m"
        # Each tick stands where its year, month or day begins.
        marked = np.round(places * 1440).astype("datetime64[m]").astype(f"datetime64[{unit}]")
        first = 0 if unit != "m" else len("2020-" if high - low > 1 else "2020-01-01 ")
        labels = [str(each).replace("T", " ")[first:] for each in marked]
        axes.set_xticks(marked.astype("datetime64[m]").astype(float) / 1440, labels)


def rows(axes: Axes, labels: Sequence[str], *, slots: int = 0) -> None:
    """One named row for each label, from the top down, at 0, 1, 2 and so on."""
    axes.spines.left.set_visible(False)
    axes.tick_params("y", length=0, pad=4, labelsize=FONT_SIZE)
    axes.set_ylim(max(len(labels), slots) - 0.4, -0.6)
    named = [index for index, label in enumerate(labels) if label]
    axes.set_yticks(named, [labels[index] for index in named])


def levels(axes: Axes, labels: list[str]) -> None:
    """Names that need room take turns on two lines, and of many levels only some are named."""
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.tick_params("x", labelsize=7, pad=1)
    slot = length(axes, "x") * 72 / 7 / (len(labels) + 0.2)  # ems
    widest = max(map(names.width, labels), default=0)
    lines = 1 if widest < slot - 0.3 else 2
    step = max(1, math.ceil(min(widest + 0.3, 4.5) / (lines * slot)))
    short = names.shorten(labels, min(lines * step * slot - 0.3, 8))[::step]
    ticks = axes.set_xticks(range(0, len(labels), step), short)
    for tick in ticks[1::2] if lines == 2 else ():
        tick.label1.set_y(-0.1 / length(axes, "y"))
