"""Which of a later study's rows an earlier one never saw."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Block, Dataset
from reportgen.data.notation.spelling import LABEL_FORMS
from reportgen.records.data import ColumnRule
from reportgen.records.model import SavedModel

Hashes = NDArray[np.uint64]


class Turnover(NamedTuple):
    new: Integers  # numbers among the later rows
    removed: int


def level_codes(own: ColumnRule, later: ColumnRule) -> Integers:
    """For each of the later levels, and lastly for none, its code among the own ones, or -1."""
    form = LABEL_FORMS[own.match]
    known = {form(level): code for code, level in enumerate(own.levels)}
    return np.array([*(known.get(form(level), -1) for level in later.levels), -1])


def as_model_reads(model: SavedModel, dataset: Dataset) -> Dataset | None:
    """The dataset in the model's columns, levels and classes; None if it lacks such a column."""
    if model.task != dataset.task or (model.exposure is None) != (dataset.exposure is None):
        return None
    places = {(rule.name, rule.kind): at for at, rule in enumerate(dataset.features)}
    columns, codes = [], {}
    for own, rule in enumerate(model.features):
        if (at := places.get((rule.name, rule.kind))) is None:
            return None
        columns.append(at)
        if rule.kind == "category":
            codes[own] = level_codes(rule, dataset.features[at])

    def recoded(block: Block) -> Floats:
        x = block.load()[:, columns]
        for column, code in codes.items():
            x[:, column] = code[x[:, column].astype(np.intp)]
        return x

    y = dataset.y
    if model.task == "classes":
        y = level_codes(model.target, dataset.target)[y.astype(np.intp)].astype(float)
    blocks = tuple(replace(each, load=partial(recoded, each)) for each in dataset.blocks)
    return replace(dataset, features=model.features, target=model.target, blocks=blocks, y=y)


def row_hashes(dataset: Dataset) -> Hashes:
    """Unlike `Dataset.fingerprints`, these depend only on the columns that a model reads."""
    hashes = np.empty(len(dataset.y), np.uint64)
    beside = [each for each in (dataset.y, dataset.exposure) if each is not None]
    for block in dataset.blocks:
        span = slice(block.start, block.stop)
        cells = np.column_stack([block.load(), *(each[span] for each in beside)])
        cells += 0.0  # -0 becomes 0
        cells[np.isnan(cells)] = np.inf  # NaNs have many forms
        hashes[span] = pd.util.hash_pandas_object(pd.DataFrame(cells, copy=False), index=False)
    return hashes


def turnover(seen: Hashes, hashes: Hashes) -> Turnover:
    """Each further copy of a known row counts as new."""
    counts = pd.Series(seen).value_counts()
    rows = pd.Series(hashes)
    copies_before = rows.groupby(rows).cumcount().to_numpy()
    new = np.flatnonzero(copies_before >= counts.reindex(hashes, fill_value=0).to_numpy())
    removed = len(seen) - (len(hashes) - len(new))
    # Where rows often coincide, a fresh export matches old rows by chance, and only its rare rows
    # would be left. Those have larger errors, which would look like drift.
    if len(new) and removed and counts[counts > 1].sum() > 0.1 * len(seen):
        return Turnover(np.arange(len(hashes)), len(seen))
    return Turnover(new, removed)
