"""Levels that form a scale are shown in its order, each with its own numbers."""

import numpy as np
import pandas as pd
import pytest
from report.studies import prose

import reportgen
from reportgen.report.figures.drawing import figures
from reportgen.report.natural_order import natural_order

AGES = ["<18", "18-34", "35-64", "65+"]


@pytest.mark.parametrize(
    "scale",
    [
        "<18|18-64|65+|Unknown|(missing)",
        "Age<=20|Age=21-35|Age=>35",
        "<=35|>35",
        "Under 5 years|5 to 9|10 to 14|85 and over",
        "17 or younger|18 - 24|Over 24",
        "-10|-2|0.5|2|10",
        "none|1|2|3+",
        "less than $9,999|$10,000-$49,999|$100,000 or more",
        "<500|500-1k|1-5k|10k-1M|>1M",
        "(-inf, -5]|(-5, 0]|(0,10]|(10,100]|(100,Inf]",
        "0|< 1 month|6 months|1-2 years|10+ years",
        "Grade-2|Grade-10|(other)",
        "2020-9|2020-10|2021-1",
        "jan|Feb|sept.|December",
        "Mon|Tues|Sun",
        "very low|low|med|high|very_high",
    ],
)
def test_a_scale_is_put_in_order(scale):
    labels = sorted(scale.split("|"))
    assert [labels[at] for at in natural_order(labels)] == scale.split("|")


@pytest.mark.parametrize("labels", ["north|south", "A4|B2|C1", "4wd|fwd|rwd", "Ann|Bo|Jan|May|Zoe"])
def test_other_labels_have_no_order(labels):
    assert natural_order(labels.split("|")) is None


def banded():
    rng = np.random.default_rng(0)
    age = rng.integers(4, size=300)
    y = np.array([0, 9, 3, 6])[age] + rng.normal(size=300)
    return pd.DataFrame({"age": np.take(AGES, age), "x": rng.normal(size=300), "y": y})


@pytest.mark.stages("explanation")
def test_bands_are_shown_in_order_with_their_own_numbers():
    table = banded()
    study = reportgen.study(table, target="y", degrees=1, folds=3, test_size=0)
    means = table.groupby("age").y.mean()[AGES]
    drawn = figures(study.results, "effects", "features")
    for name, figure in drawn.items():
        assert [each.get_text() for each in figure.axes[0].get_xticklabels()] == AGES, name
    assert drawn["effects"].axes[0].lines[0].get_ydata() == pytest.approx(means, abs=0.2)
    dots, *trends = drawn["features"].axes[0].lines
    assert [each.get_ydata()[0] for each in trends] == pytest.approx(means.tolist())
    assert np.take(AGES, dots.get_xdata().round().astype(int)).tolist() == table.age.tolist()
    assert study.tables["contrasts"].level.tolist() == AGES
    ols = study.tables["ols"].set_index("term").estimate.filter(like="age=")
    others = means.drop("18-34")  # the reference is still the first in the order of the fit
    assert ols.index.tolist() == [f"age={level}" for level in others.index]
    assert ols.tolist() == pytest.approx((others - means["18-34"]).tolist(), abs=0.1)
    text = prose(study.results)
    assert text.index("<18 instead of") < text.index("35-64 instead") < text.index("65+ instead")
    assert "age = <18" in text and "age=<18" not in text


@pytest.mark.stages()
def test_classes_are_shown_in_order_with_their_own_numbers():
    table = banded()
    labels = ["2 kg+", "10 kg+", "30 kg+"]
    table["y"] = np.take(labels, np.digitize(table.y + table.x, [2, 5]))
    study = reportgen.study(table.drop(columns="x"), target="y", degrees=1, folds=3)
    rows = table.iloc[study.tables["split"].query("set == 'test'").row]
    pairs = list(zip(rows.y, study.predict(rows), strict=True))
    expected = [[one, other, pairs.count((one, other))] for one in labels for other in labels]
    shown = study.tables["confusion"][["actual", "predicted", "rows"]]
    assert shown.to_numpy().tolist() == expected
    assert study.results.classes == sorted(labels)
    assert "3 classes: 2 kg+, 10 kg+ and 30 kg+" in prose(study.results)
