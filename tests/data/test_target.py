"""The task that a target gets, its classes and event, and counts with their exposure."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from reportgen.data.columns.target import TargetNeeded
from reportgen.data.load import describe_data
from reportgen.data.new_rows import read_new_rows
from reportgen.errors import InputError
from reportgen.settings import Settings


def table(cells, name="out"):
    rows = (f"{at * 7 % 11}.5;{cell}\n" for at, cell in enumerate(cells.split("|") * 6))
    return f"x;{name}\n" + "".join(rows)


@pytest.mark.parametrize("block_rows", ["", "7"])
@pytest.mark.parametrize(
    ("cells", "settings", "classes", "y"),
    [
        ("yes|no|yes", {}, "no yes", [1, 0, 1]),
        ("Yes| yes|Yes|NO|NA||?", {}, "NO Yes", [1, 1, 1, 0]),
        ("TRUE|FALSE|TRUE", {}, "FALSE TRUE", [1, 0, 1]),
        ("1.0|0.0|1.0|NA|-999", {}, "0 1", [1, 0, 1]),
        ("1|-1|1", {}, "-1 1", [1, 0, 1]),
        ("4|2|4", {}, "4 2", [0, 1, 0]),
        ("bad|good|good", {}, "good bad", [1, 0, 0]),
        ("+|-|+", {}, "- +", [1, 0, 1]),
        ("bad|good|good", {"positive": "GOOD"}, "bad good", [0, 1, 1]),
        ("1|0|0", {"positive": 0}, "1 0", [0, 1, 1]),
        ("b|C|None", {}, "C None b", [2, 0, 1]),
        ("NA|EU|AS", {}, "AS EU NA", [2, 1, 0]),
        ("10.0|2.0|1.0|NA", {"task": "classes"}, "1 2 10", [2, 1, 0]),
        ("0|1|2+", {"categorical": "out"}, "0 1 2+", [0, 1, 2]),
    ],
)
def test_classes(load, monkeypatch, block_rows, cells, settings, classes, y):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", block_rows)
    data = load(table(cells), target="out", **settings)
    assert (data.dataset.task, data.columns["out"].kind) == ("classes", "category")
    assert (data.dataset.target.levels, data.y) == (tuple(classes.split()), y * 6)
    assert sum(each.count for each in data.record.rows_left_out) == 6 * len(
        cells.split("|")[len(y) :]
    )
    assert data.dataset.to_frame()["out"].tolist() == [classes.split()[at] for at in y * 6]


@pytest.mark.parametrize(
    ("cells", "settings", "note"),
    [
        ("Y|N|Y", {}, "'Y' is the event, since it is written as yes, true or 1"),
        ("M|B|B", {}, "'M' is the event, since it is the rarer class"),
        ("True|False", {"positive": False}, "'False' is the event, since --positive names it"),
    ],
)
def test_the_record_says_why_a_class_is_the_event(load, cells, settings, note):
    assert load(table(cells), **settings).columns["out"].notes == (note,)


@pytest.mark.parametrize(
    ("cells", "settings", "y"),
    [
        ("2|5", {"task": "regression"}, [2, 5]),
        ("2|5", {"log_target": True}, [2, 5]),
        ("2|5", {"numeric": "out"}, [2, 5]),
        ("true|false", {"task": "regression"}, [1, 0]),
        ("1|2|3", {}, [1, 2, 3]),
    ],
)
def test_regression(load, cells, settings, y):
    dataset = load(table(cells), target="out", **settings).dataset
    assert (dataset.task, dataset.to_frame()["out"].tolist()) == ("regression", y * 6)


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        ("1|2|3|unknown", {}, "mixes numbers with words.*--na"),
        ("|".join(f"kind {n}x" for n in range(21)), {}, "21 different values.*up to 20"),
        ("|".join(map(str, range(30))), {"task": "classes"}, "--task regression"),
        ("a|a", {}, "same class in every row"),
        ("a|b|c", {"positive": "a"}, "two classes, and 'out' has 3"),
        ("1|2|3", {"positive": "1"}, "two classes"),
        ("a|b", {"positive": "c"}, "Give 'a' or 'b'"),
        ("a|b", {"task": "counts"}, "labels, not counts"),
        ("0|3|-1|7", {"task": "counts"}, "negative in 6 rows.*--na=-1"),
        ("0|3|1.5", {"task": "counts"}, "fractional in 6 rows.*--exposure"),
        ("1|2", {"task": "counts", "categorical": "out"}, "makes it classes"),
        ("1|2", {"task": "counts", "log_target": True}, "cannot be combined"),
        ("1|2", {"task": "classes", "exposure": "x"}, "cannot be combined"),
    ],
)
def test_refusals(load, cells, settings, message):
    with pytest.raises(InputError, match=message):
        load(table(cells), target="out", **settings)


def test_a_repeated_header_is_no_class(load):
    data = load(table("spam|ham", "spam") * 2, target="spam")
    assert (data.dataset.target.levels, data.y) == (("ham", "spam"), [1, 0] * 12)
    assert [each.reason for each in data.record.rows_left_out] == ["the row repeats the header"]


def test_a_refused_target_can_still_be_inspected(save):
    path = save(table("|".join(f"kind {n}x" for n in range(21))))
    assert describe_data(path, Settings(target="out"))[0].columns[1].distinct == 21


def test_labels_are_guessed_only_where_that_is_safe(load, frame):
    named = frame.rename(columns={"region": "Class"})
    assert load(named).record.target == "price"
    assert load(named, task="classes").record.target == "Class"
    assert load(named.assign(last=list("abc") * 20)).record.target == "Class"
    assert load(table("no|yes|NA")).record.target == "out"
    assert load(table("3|1|2"), task="classes").y[:3] == [2, 0, 1]
    with pytest.raises(TargetNeeded, match="'x' or 'out'"):
        load(table("a|b|c"))


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (np.arange(60) % 3 > 0, ("False", "True")),
        (pd.array([True, False, None] * 20), ("False", "True")),
        (pd.Categorical([3, 1, 10] * 20, [10, 3, 1, 99]), ("1", "3", "10")),
    ],
)
def test_typed_columns(load, frame, values, classes):
    assert load(frame.assign(out=values), target="out").dataset.target.levels == classes


def test_value_labels_name_the_classes(load, frame, tmp_path):
    path, labels = tmp_path / "survey.dta", {0: "well", 1: "ill", 9: "Refused"}
    coded = frame.assign(out=[1, 1, 0, 9] * 15)
    pyreadstat.write_dta(coded, path, variable_value_labels={"out": labels})
    dataset = load(path).dataset
    assert (dataset.target.levels, dataset.y[:3].tolist()) == (("well", "ill"), [1, 1, 0])
    assert load(path, positive="0").dataset.target.levels == ("ill", "well")
    new = read_new_rows(path, dataset.features, dataset.target, Settings())
    np.testing.assert_array_equal(new.y[:3], [1, 1, 0])


def test_a_test_file_has_the_same_classes(load, save):
    data = load(table("no|yes"), test_file=save(table("YES |YES "), "test.csv"))
    assert data.y == [0, 1] * 6 + [1] * 12
    for main, test in [("no|yes", "no|maybe"), ("0|1", "1|2")]:
        with pytest.raises(InputError, match=f"Only the test rows have '{test.split('|')[1]}'"):
            load(table(main), test_file=save(table(test), "test.csv"))


@pytest.mark.parametrize(("cells", "new"), [("no|yes", "YES|no|NA||hm"), ("0|1", "1,0|0|NA||7")])
def test_classes_of_new_rows(load, save, cells, new):
    dataset = load(table(cells)).dataset
    rows = read_new_rows(save(table(new), "new.csv"), dataset.features, dataset.target, Settings())
    np.testing.assert_array_equal(rows.y[:5], [1, 0, np.nan, np.nan, -1])


CLAIMS = "x,years,claims\n1.5,2,0\n2.5,,1\n0.5,0,0\n7,0.5,3\n4,1,1\n"


def test_exposure(load, save):
    data = load(CLAIMS, exposure="years")
    dataset = data.dataset
    assert (dataset.task, data.names, data.columns["years"].role) == ("counts", ["x"], "split")
    assert dataset.exposure.tolist() == dataset.to_frame()["years"].tolist() == [2, 0.5, 1]
    reasons = [each.reason for each in data.record.rows_left_out]
    assert reasons == ["the exposure and the count are zero", "the exposure is missing"]
    rules = dataset.features, dataset.target, Settings(), data.record.exposure
    np.testing.assert_array_equal(read_new_rows(save(CLAIMS), *rules).exposure[:3], [2, np.nan, 0])
    assert read_new_rows(pd.DataFrame({"x": [1.0]}), *rules).exposure is None


@pytest.mark.parametrize(("row", "message"), [("3,-2,1", "negative value -2"), ("3,0,1", "is 0")])
def test_impossible_exposures(load, row, message):
    with pytest.raises(InputError, match=message):
        load(f"{CLAIMS}{row}\n", exposure="years")


def test_unpenalized_is_the_other_name_of_ols():
    assert Settings.parse({"family": "unpenalized"}).family == "ols"
