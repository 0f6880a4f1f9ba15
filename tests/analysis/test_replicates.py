from itertools import product

import numpy as np
import pandas as pd
import pytest
from oracle import folds_of
from scipy.linalg import hadamard
from sklearn.model_selection import train_test_split

import reportgen

pytestmark = pytest.mark.stages()

RANDOM = np.random.default_rng(0)


def repeated(settings, times):
    x = np.repeat(np.array(settings, float), times, axis=0)
    level = np.repeat(RANDOM.standard_normal(len(settings)), times)
    return pd.DataFrame(x).add_prefix("x").assign(y=level + 0.1 * RANDOM.standard_normal(len(x)))


MEASURED = {
    "wide": repeated(RANDOM.standard_normal((60, 80)), 3),
    "few samples": repeated(RANDOM.standard_normal((12, 40)), 5),
    "genotypes": repeated(RANDOM.integers(0, 3, (20, 60)), 3),
    "narrow": repeated(RANDOM.standard_normal((70, 3)), 3),
}
DESIGNED = {
    "doses": repeated(np.arange(10)[:, None] * 2.5, 8),
    "doses and their logs": repeated([[d, np.log(d), d**0.5] for d in range(1, 11)], 8),
    "factorial": repeated(list(product([0, 1, 2], [5, 10], [1, 2, 4, 8])), 4),
    "screening": repeated(hadamard(16)[:, 1:], 3),
    "a crowd of zeros": pd.concat(
        [repeated(RANDOM.standard_normal((70, 5)), 1), repeated(np.zeros((1, 5)), 40)]
    ),
}


@pytest.mark.parametrize("name", MEASURED)
def test_repeated_measurements_stay_together(name):
    frame = MEASURED[name]
    study = reportgen.study(frame, degrees=[1])
    folds = study.tables["split"]["fold"].fillna(-1)
    assert folds.groupby([frame[x] for x in frame.columns[:-1]]).nunique().max() == 1
    assert study.results.chosen.cv_r2 < 0.5
    assert study.results.split.replicates


@pytest.mark.parametrize("name", DESIGNED)
def test_the_settings_of_an_experiment_are_split_singly(name):
    frame = DESIGNED[name]
    test = train_test_split(np.arange(len(frame)), test_size=0.2, random_state=42)[1]
    assert folds_of(reportgen.study(frame, degrees=[1]))[1].tolist() == sorted(test)


def test_rows_entered_twice_stay_together_in_a_design_too():
    frame = DESIGNED["factorial"]
    split = reportgen.study(pd.concat([frame, frame]), degrees=[1]).results.split
    assert (split.copies, split.copies_together, split.replicates) == (len(frame), True, False)
