"""Awkward data gets a sound study or one clear message, and no library warning."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import mixed_frame, numeric_frame

import reportgen
from reportgen import InputError
from reportgen.records.model import SavedModel
from reportgen.records.results import Results

pytestmark = pytest.mark.stages("nested", "resampling", "explanation")

FRAME = numeric_frame(60, 3)
ONE_ROW = np.arange(60) == 1


def assert_sound(study):
    """A NaN or an infinity is written as null, which the typed reader refuses."""
    for record, kind in ((study.results, Results), (study.outcome.model, SavedModel)):
        msgspec.json.decode(msgspec.json.encode(record), type=kind)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME[:1], "at least 5 rows"),
        (FRAME[:3], "at least 5 rows"),
        (FRAME[["y"]], "No column is left"),
        (FRAME.assign(y=4.0), "one value|constant"),
        (FRAME.assign(y=np.nan), "holds no numbers"),
        (FRAME.assign(x0=1, x1=2, x2=3), "No column is left"),
        (FRAME * 1e150, "too large"),
        (FRAME * 1e-150, "too small"),
        (FRAME.assign(x0=FRAME["x0"] * 1e200), "too large"),
    ],
)
def test_refusals(frame, message):
    with pytest.raises(InputError, match=message):
        reportgen.study(frame, target="y")


@pytest.mark.parametrize(
    "frame",
    [
        FRAME[:5],
        FRAME[:10],
        FRAME.assign(y=2 * FRAME["x0"] - FRAME["x1"]),
        FRAME.assign(spike=ONE_ROW * 5.0, label=np.where(ONE_ROW, "odd", "usual")),
        FRAME.assign(lonely=np.where(np.arange(60) < 2, np.arange(60), np.nan)),
        FRAME[["y"]].assign(spike=ONE_ROW * 5.0),
        FRAME.assign(y=ONE_ROW * 1.0),
        FRAME * 1e40,
        FRAME * 1e-40,
    ],
)
def test_sound_studies(frame):
    assert_sound(reportgen.study(frame, target="y", task="regression"))


@pytest.mark.stages()
def test_a_huge_offset_loses_nothing():
    plain, shifted = (reportgen.study(each).results.chosen for each in (FRAME, FRAME + 1e9))
    assert shifted.test.mse == pytest.approx(plain.test.mse, rel=1e-4)


OPTIONS = {
    "cv": st.sampled_from(["stratified", "loo", "holdout"]),
    "repeats": st.just(2),
    "group": st.just("unit"),
    "time": st.just("unit"),
    "weights": st.just("age"),
    "keep": st.sampled_from(["site", "dose", "site,dose,smoker,age,unit"]),
    "pca": st.integers(1, 4),
    "family": st.sampled_from(["ols", "ridge", "lasso", "elastic_net"]),
    "rule": st.just("1se"),
    "test_size": st.sampled_from([0, 0.02, 0.6]),
    "test_where": st.just("site=west"),
    "degrees": st.sampled_from([[2], [1, 4]]),
    "lasso_alphas": st.sampled_from([[0], [1e-9, 1e9]]),
    "ridge_alphas": st.sampled_from([[0], [1]]),
    "features": st.sampled_from(["dose", "site", "smoker"]),
    **dict.fromkeys(["textbook", "log_target", "nested"], st.just(True)),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    rows=st.sampled_from([5, 8, 13, 24, 50]),
    seed=st.integers(0, 99),
    options=st.sets(st.sampled_from(list(OPTIONS)), max_size=4).flatmap(
        lambda names: st.fixed_dictionaries({name: OPTIONS[name] for name in sorted(names)})
    ),
)
def test_options_combine_or_are_refused(rows, seed, options):
    frame = mixed_frame(rows, seed).assign(unit=np.arange(rows) // 2 * 1.5)
    try:
        study = reportgen.study(frame, target="y", **{"degrees": [1, 2]} | options)
    except InputError as refusal:
        splits_groups = {"group", "test_where"} <= set(options) and "forbids" in str(refusal)
        assert rows < 24 or "cannot be combined" in str(refusal) or splits_groups
        return
    assert_sound(study)
    assert np.isfinite(study.predict_interval(pd.concat([frame, frame[:1]]))).all(axis=None)
