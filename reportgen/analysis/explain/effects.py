"""Each leading column's importance, average effect and curve, as the report holds them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.importance import LeftOut
from reportgen.analysis.explain.probe import POINTS, Direction, Probe, direction_of, spreads_of
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.engine.likelihood import LARGEST_LOG
from reportgen.engine.threads import in_parallel
from reportgen.records.effects import Effect, EffectCurve, Importance, Interaction

_MOST_COLUMNS = 40
_PLOTTED = 6
_RUG = 120


@dataclass(frozen=True)
class Explanation:
    importance: list[Importance]
    effects: list[Effect]
    interaction: Interaction | None


def explain(
    training: Training, fitted: Refit, refits: LinearModel | None, left_out: list[LeftOut]
) -> Explanation:
    features, encoder = training.options.features, fitted.encoder
    groups = {each.columns[0]: each.columns[1:] for each in left_out}
    followers = [k for own in groups.values() for k in own]
    kept = np.intersect1d(encoder.options.keep, encoder.inputs.column).tolist()
    columns = list(dict.fromkeys([*[*groups, *followers][:_MOST_COLUMNS], *kept]))
    plotted = [each.columns[0] for each in left_out if each.rise > 0][:_PLOTTED]
    changes = sum(len(encoder.levels[k]) if k in encoder.levels else 2 for k in columns)
    averages = Probe(training, fitted, refits, changes, 2000)
    curves = Probe(training, fitted, refits, POINTS * (len(plotted) + 3), 300)

    by_levels = {*encoder.levels, *encoder.options.seasons}
    several, of_ratios = training.task.outputs, fitted.link.of_ratios
    linear = averages.of(linear=True, refits=False)

    def reach(k: int, output: int) -> float:
        own = averages.of(output, refits=False)
        return float(np.ptp(own.by_level(k)[1]) if k in by_levels else abs(own.slope(k)[0][0]))

    def curve_of(k: int, output: int) -> EffectCurve:
        by_class = {
            label: curves.of(at, refits=False).curve(k, groups[k]).prediction
            for at, label in enumerate(several)
        }
        return structs.replace(curves.of(output).curve(k, groups[k]), by_class=by_class or None)

    def describe(k: int) -> tuple[Effect, Direction]:
        output = max(range(len(several)), key=partial(reach, k), default=0)
        own, of_class = averages.of(output), several[output] if several else None
        curve = curve_of(k, output) if k in plotted else None
        moves_with = tuple(features[other].name for other in groups[k]) if curve else ()
        if k in by_levels:
            names, changed, narrowed = own.by_level(k)
            ratios = _ratios(linear.by_level(k)[1][:, 0]) if of_ratios else []
            spreads = spreads_of(changed)
            return Effect(
                column=features[k].name,
                of_class=of_class,
                level_ratios=dict(zip(names, ratios, strict=False)) or None,
                levels=dict(zip(names, changed[:, 0].tolist(), strict=True)),
                level_spreads=dict(zip(names, spreads, strict=False)) or None,
                narrowed=tuple(narrowed),
                curve=curve,
                moves_with=moves_with,
            ), "levels"
        slopes, direction = own.slope(k)
        if groups.get(k):  # alone, it may only cancel against the others
            direction = direction_of(np.diff(curve.prediction)) if curve else "mixed"
        values, gap = own.observed(k), own.gap(k)
        return Effect(
            column=features[k].name,
            of_class=of_class,
            ratio=_ratios(linear.slope(k)[0])[0] if of_ratios else None,
            average=float(slopes[0]),
            average_spread=next(iter(spreads_of(slopes[None])), None),
            gap=None if gap is None else float(gap[0]),
            gap_spread=None if gap is None else next(iter(spreads_of(gap[None])), None),
            curve=curve,
            moves_with=moves_with,
            rug=tuple(values[thin(len(values), _RUG)].tolist()) if curve else (),
        ), direction

    described = dict(zip(columns, in_parallel(describe, columns), strict=True))
    total = sum(max(each.rise, 0) for each in left_out)
    importance = [
        Importance(
            column=features[each.columns[0]].name,
            members=tuple(features[k].name for k in each.columns) if each.columns[1:] else (),
            rise=each.rise,
            rise_se=each.error,
            effect=max(each.rise, 0) ** 0.5,
            share=max(each.rise, 0) / total if total else 0.0,
            direction=_shared_direction([described[k] for k in each.columns if k in described]),
        )
        for each in left_out
    ]
    effects = [effect for effect, _ in described.values()]
    leading = effects[0].of_class if effects else None
    pair = curves.of(several.index(leading) if leading else 0)
    return Explanation(
        importance, effects, pair.interaction({k: groups[k] for k in plotted}, leading)
    )


def _shared_direction(members: list[tuple[Effect, Direction]]) -> Direction:
    """That of the first, unless another's own effect clearly goes against it."""
    (_, direction), *others = members
    sign = {"up": 1, "down": -1}.get(direction, 0)
    spreads = (each.average_spread or (each.average or 0,) for each, _ in others)
    opposed = any(all(sign * end < 0 for end in spread) for spread in spreads)
    return "mixed" if opposed else direction


def _ratios(logs: Floats) -> list[float]:
    return np.exp(logs.clip(-LARGEST_LOG, LARGEST_LOG)).tolist()
