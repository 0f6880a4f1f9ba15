"""Each leading column's importance, average effect and curve, as the report holds them."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.importance import LeftOut
from reportgen.analysis.explain.probe import POINTS, Direction, Probe, direction_of, spreads_of
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.validate.training import Training
from reportgen.engine.threads import in_parallel
from reportgen.records.effects import Effect, Importance, Interaction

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

    def describe(k: int) -> tuple[Effect, Direction]:
        curve = curves.curve(k, groups[k]) if k in plotted else None
        moves_with = tuple(features[other].name for other in groups[k]) if curve else ()
        if k in encoder.levels:
            names, changed, narrowed = averages.by_level(k)
            spreads = spreads_of(changed)
            return Effect(
                column=features[k].name,
                levels=dict(zip(names, changed[:, 0].tolist(), strict=True)),
                level_spreads=dict(zip(names, spreads, strict=False)) or None,
                narrowed=tuple(narrowed),
                curve=curve,
                moves_with=moves_with,
            ), "levels"
        slopes, direction = averages.slope(k)
        if groups.get(k):  # alone, it may only cancel against the others
            direction = direction_of(np.diff(curve.prediction)) if curve else "mixed"
        values, gap = averages.observed(k), averages.gap(k)
        return Effect(
            column=features[k].name,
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
            direction=described[each.columns[0]][1],
        )
        for each in left_out
    ]
    effects = [effect for effect, _ in described.values()]
    return Explanation(importance, effects, curves.interaction({k: groups[k] for k in plotted}))
