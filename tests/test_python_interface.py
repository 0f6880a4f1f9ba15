import json

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from oracle import mixed_frame, numeric_frame
from threadpoolctl import threadpool_info

import reportgen


def test_arrays_frames_and_paths_give_the_same_study(tmp_path):
    frame = numeric_frame(60, 4).round(6)
    frame.to_csv(tmp_path / "d.csv", index=False)
    x, y = frame.drop(columns="y"), frame["y"]
    expected = reportgen.study(frame, degrees=[1]).predict(frame)
    for data, new in (
        ((tmp_path / "d.csv",), x),
        ((x, y), x.to_numpy()),
        ((x.to_numpy(), list(y)), x.to_numpy()),
    ):
        np.testing.assert_allclose(reportgen.study(*data, degrees=[1]).predict(new), expected)


def test_a_saved_study_loads_whole(tmp_path):
    frame = mixed_frame()
    study = reportgen.study(frame, degrees=[1, 2], log_target=True)
    again = reportgen.load(study.save(tmp_path, format="json"))
    assert (
        study.to_dict() == again.to_dict() == json.loads((tmp_path / "results.json").read_bytes())
    )
    pd.testing.assert_frame_equal(study.predict_interval(frame), again.predict_interval(frame))
    pd.testing.assert_frame_equal(study.tables["split"], again.tables["split"])


def test_it_prints_nothing_and_changes_no_global_state(tmp_path, monkeypatch, capfd):
    def state():
        threads = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return set(threads), np.geterr(), np.random.get_state()[2], repr(dict.items(mpl.rcParams))

    monkeypatch.chdir(tmp_path)
    frame = mixed_frame(60)
    before, untouched = state(), frame.copy()
    study = reportgen.study(frame, degrees=[1])
    assert all(
        isinstance(figure, mpl.figure.Figure) and figure.axes for figure in study.figures.values()
    )
    assert "RMSE" in study._repr_html_() and "RMSE" in repr(study)
    assert (state(), capfd.readouterr(), list(tmp_path.iterdir())) == (before, ("", ""), [])
    pd.testing.assert_frame_equal(frame, untouched)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((np.ones((9, 2)), np.ones(8)), "one value for each row"), ((np.ones((2, 2, 2)),), "2-D")],
)
def test_misshapen_arrays_are_refused(arguments, message):
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.study(*arguments)
