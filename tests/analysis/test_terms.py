import numpy as np
import pandas as pd
import pytest
from oracle import folds_of, mixed_frame, numeric_frame
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen.analysis.set_up import set_up
from reportgen.analysis.validate.training import TermSet
from reportgen.data.load import load_dataset
from reportgen.settings import Settings

pytestmark = pytest.mark.stages()


def wavy(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"t": rng.uniform(-5, 5, rows), "size": rng.lognormal(0, 1, rows)})
    noise = rng.normal(0, 0.3, rows)
    return frame.assign(y=2 * np.sin(1.2 * frame["t"]) + np.log(frame["size"]) + noise)


def term_values(names, frame):
    """Each term computed from its own name."""
    scope = {"max": np.maximum, "log": np.log, **frame}
    return np.column_stack([eval(name.replace("^", "**"), scope) for name in names])


def test_splines_fit_what_polynomials_cannot_and_their_names_are_their_values():
    frame = wavy()
    study = reportgen.study(frame)
    chosen = study.results.chosen
    assert (chosen.splines, study.results.evidence.curvature) == (True, "helped")
    assert chosen.test.rmse < 0.5 < reportgen.study(frame, splines=False).results.chosen.test.rmse
    assert "log(size)" in chosen.coefficients
    train = frame.iloc[folds_of(study)[0]]
    values = term_values(chosen.coefficients, train) @ list(chosen.coefficients.values())
    np.testing.assert_allclose(chosen.intercept + values, study.predict(train), atol=1e-8)


def test_added_terms_pay_twice_the_penalty():
    frame = wavy()
    study = reportgen.study(
        frame, test_size=0, degrees=1, family="ridge", splines=True, ridge_alphas=[30]
    )
    chosen = study.results.chosen
    terms = StandardScaler().fit_transform(term_values(chosen.coefficients, frame))
    terms[:, 2:] /= 2
    assert chosen.term_set == (1, True)
    theirs = Ridge(30).fit(terms, frame["y"]).predict(terms)
    np.testing.assert_allclose(study.predict(frame), theirs, atol=1e-8)


def test_beyond_the_training_range_a_spline_goes_on_as_its_straight_line():
    study = reportgen.study(wavy())
    far = pd.DataFrame({"t": [10.0, 20.0, 0, 0], "size": [1, 1, -5.0, -6.0]})
    first, second, third, fourth = study.predict(far)
    slopes = study.results.chosen.coefficients
    assert (second - first, third - fourth) == pytest.approx((10 * slopes["t"], slopes["size"]))


@pytest.mark.parametrize(
    ("settings", "tried"),
    [
        ({"degrees": [1, 2]}, False),
        ({"textbook": True}, False),
        ({"degrees": 1, "splines": True}, True),
    ],
)
def test_named_degrees_give_polynomials_alone_unless_splines_are_asked_for(settings, tried):
    assert bool(reportgen.study(wavy(), **settings).results.spline_degrees) == tried


def test_gaps_that_carry_meaning_get_an_indicator_except_under_textbook():
    frame = numeric_frame(300, 3)
    gaps = np.arange(300) % 5 == 0
    frame = frame.assign(x1=frame["x1"].mask(gaps), y=frame["y"] + 20 * gaps)
    found = reportgen.study(frame).results.chosen.coefficients
    assert found["x1=(missing)"] == pytest.approx(20, abs=1)
    assert "x1=(missing)" not in reportgen.study(frame, textbook=True).results.chosen.coefficients


def hidden_product(rows=600):
    x = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, 81))).add_prefix("x")
    return x.iloc[:, :80].assign(y=x["x0"] + 2 * x["x7"] * x["x31"] + x["x80"])


@pytest.mark.stages("resampling", "explanation")
def test_products_past_the_budget_are_screened():
    results = reportgen.study(hidden_product()).results
    assert results.degrees[1].screened
    assert results.chosen.coefficients["x7*x31"] == pytest.approx(2, abs=0.3)
    assert (results.interaction.column, results.interaction.by) in (("x7", "x31"), ("x31", "x7"))


@pytest.mark.parametrize(
    ("frame", "terms"),
    [(hidden_product(), TermSet(2, True, 60, 30)), (mixed_frame(), TermSet(2, True))],
)
def test_a_folds_terms_owe_nothing_to_its_validation_rows(frame, terms):
    def first_fold(frame):
        settings = Settings.parse({"target": "y"})
        folds = set_up(load_dataset(frame, settings), settings)[1].folds(terms)[0]
        return folds[folds.partition.folds[0]].terms.stored(), folds.partition.cells == 0

    before, validates = first_fold(frame)
    changed, numbers = frame.copy(), frame.select_dtypes("number").columns
    changed.loc[validates, numbers] *= np.random.default_rng(1).uniform(
        2, 9, (validates.sum(), len(numbers))
    )
    assert first_fold(changed)[0] == before


@pytest.mark.stages("boosting")
def test_boosting_is_a_reference_that_wins_only_where_the_model_cannot_follow():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.uniform(-1, 1, (2000, 2)), columns=["a", "b"])
    rings = x.assign(y=np.sin(9 * np.hypot(x["a"], x["b"])) + rng.normal(0, 0.1, 2000))
    assert reportgen.study(rings).results.reference.boosting.test_comparison.interval[0] > 0
    straight = reportgen.study(numeric_frame(600, 5, noise=0.3)).results
    assert straight.reference.boosting.test_comparison.interval[1] < 0
    assert "boosting" not in straight.models
    assert reportgen.study(rings, test_size=0).results.reference.boosting is None


def test_a_stored_model_with_splines_and_gaps_predicts_alike(tmp_path):
    frame = wavy()
    frame.loc[::9, "size"] = np.nan
    study = reportgen.study(frame, format="json")
    assert study.outcome.model.preparation.hinges
    stored = reportgen.load(study.save(tmp_path / "report"))
    np.testing.assert_array_equal(stored.predict(frame), study.predict(frame))


@pytest.mark.stages("threads")
def test_streaming_gives_the_same_splines(tmp_path, monkeypatch):
    wavy().to_csv(tmp_path / "data.csv", index=False)
    whole = reportgen.study(tmp_path / "data.csv").results.chosen
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "90")
    streamed = reportgen.study(tmp_path / "data.csv").results
    assert streamed.reference.boosting is None
    assert streamed.chosen.coefficients == pytest.approx(whole.coefficients, rel=1e-6, abs=1e-9)
