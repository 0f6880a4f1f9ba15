"""Models to measure the chosen one against, which are never chosen themselves."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.evaluate.held_out import FinalTest, Link, Predictions, final_test
from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.search.selection import Selection
from reportgen.analysis.validate.folds import Fold
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.engine.threads import in_parallel, single_threaded_openmp
from reportgen.records.results import Boosting, KeptOnly, Reference

_FEWEST_ROWS = 30
_MOST_INPUTS = 400
_MOST_CELLS = 600_000
_MOST_TEST_ROWS = 50_000
_TREES = 100


@dataclass(frozen=True)
class Boosted:
    rows: int
    linear: Floats  # for the test rows
    smearing: tuple[float, ...]


@dataclass(frozen=True)
class KeptFit:
    model: LinearModel
    link: Link
    valid: Floats


def score_with_references(
    training: Training,
    selection: Selection,
    refits: dict[str, Refit],
    boosted: Boosted | str,
    validated: Predictions,
) -> tuple[FinalTest | None, Reference]:
    models = {key: (each.model, each.link) for key, each in refits.items()}
    kept, others = _fit_kept(training, selection), {}
    if kept:
        models["kept_only"] = kept.model, kept.link
    if isinstance(boosted, Boosted):
        tested = np.flatnonzero(~training.splits.trains)
        link = replace(refits[selection.family].link, smearing=boosted.smearing)
        others["boosting"] = link.predictions(tested, boosted.linear)
    test = final_test(training, models, selection.family, others, validated)
    return test, _record(training, selection, boosted, kept, test)


def boost(training: Training) -> Boosted | str:
    """Or why not. Gaps stay gaps, which trees can use."""
    encoder, sample, held = training.encoder, training.sample, ~training.splits.trains
    inputs = len(encoder.inputs.column)
    if not held.any():
        return "there is no test set"
    if len(sample.index) < _FEWEST_ROWS:
        return f"it needs {_FEWEST_ROWS} training rows"
    if inputs > _MOST_INPUTS or held.sum() > _MOST_TEST_ROWS or len(training.rows.blocks) > 1:
        return "data of this size is past its budget"
    own = thin(len(sample.index), _MOST_CELLS // inputs // max(1, len(training.task.outputs)))
    x = encoder.encode(sample.x[own])
    present = ~np.isnan(x).all(axis=0)
    rows = training.rows.beside(x[:, present], sample.index[own])
    # scikit-learn's defaults, but for leaves that a small table can fill, and bins that cost less.
    options = {
        "max_iter": _TREES,
        "min_samples_leaf": min(20, rows.count // 10),
        "max_bins": 255 if inputs <= 40 else 32,
    }
    with single_threaded_openmp():
        predict = training.task.boosted(rows, options)
        if isinstance(predict, str):
            return predict
        linear = predict(training.rows.gather(held, encoder.encode)[:, present])
        return Boosted(rows.count, linear, training.task.smearing(rows, predict))


def _fit_kept(training: Training, selection: Selection) -> KeptFit | None:
    terms = selection.models[training.task.keys.unpenalized].terms
    full = training.full(terms)
    if not full.terms.free:
        return None

    def validate(fold: Fold[Encoder]) -> Floats:
        return fold.losses(fold.problem.free_alone()).valid[:, 0]

    folds = [(each, cells) for each in training.folds(terms) for cells in each.partition.folds]
    valid = np.concatenate(in_parallel(lambda pair: validate(pair[0][pair[1]]), folds))
    model = full.linear_model(full.on_every_row(lambda fold: fold.problem.free_alone()))
    return KeptFit(model, training.task.link(model, training), valid)


def _record(
    training: Training,
    selection: Selection,
    boosted: Boosted | str,
    kept: KeptFit | None,
    test: FinalTest | None,
) -> Reference:
    boosting, kept_only, statistics = None, None, training.statistics
    if test and isinstance(boosted, Boosted):
        boosting = Boosting(
            rows=boosted.rows,
            test=test.scores["boosting"],
            test_comparison=test.compared["boosting"],
        )
    if kept:
        names = selection.family, "kept_only"
        kept_only = KeptOnly(
            cv_loss=float(statistics.mean(kept.valid)),
            comparison=statistics.compare(names, selection.chosen.valid, kept.valid),
            test=test.scores["kept_only"] if test else None,
            test_comparison=test.compared["kept_only"] if test else None,
        )
    skipped = boosted if isinstance(boosted, str) else None
    return Reference(boosting=boosting, boosting_skipped=skipped, kept_only=kept_only)
