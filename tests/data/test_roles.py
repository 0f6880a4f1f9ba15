"""Targets, features, the columns left out, and the options that overrule them."""

import pickle

import msgspec
import numpy as np
import pandas as pd
import pytest

from reportgen.data.columns.target import TargetNeeded
from reportgen.data.load import describe_data
from reportgen.errors import InputError
from reportgen.settings import Settings

ROWS = np.arange(60)


@pytest.mark.parametrize(
    ("name", "values", "is_feature"),
    [
        ("instant", ROWS + 1, False),
        ("Unnamed: 0", ROWS * 3, False),
        ("CustomerID", ROWS * 7919 % 1000 + 5000, False),
        ("store_id", ROWS % 9, False),
        ("name", [f"secret {n}" for n in ROWS], False),
        ("same", 4.5, False),
        ("nothing", np.nan, False),
        ("year", ROWS + 1950, True),
        ("grid", ROWS * 7 % 60 + 1, True),
        ("x", ROWS + 1, True),
        ("dose", ROWS * 5, True),
        ("height", np.sort(ROWS * 7919 % 1000), True),
        ("paid", ROWS * 13 % 61 + 100, True),
        ("phone", ROWS % 4, True),
        ("phone", ROWS * 7919 + 5_550_000, False),
        ("ID", ROWS / 7, True),
        ("flag", ["yes", None] * 30, True),
    ],
)
def test_which_columns_are_features(load, frame, name, values, is_feature):
    frame.insert(0, name, values)
    data = load(frame)
    assert (name in data.names) == is_feature
    assert is_feature or data.columns[name].reason
    assert b"secret" not in msgspec.json.encode((data.record, data.dataset.features))
    if name != "nothing":
        assert load(frame, features=[name, "size"]).names == [name, "size"]


def test_a_counter_is_the_x_of_a_lone_curve(load):
    assert load(pd.DataFrame({"q": ROWS, "out": ROWS**2.0})).names == ["q"]


@pytest.mark.parametrize(
    ("names", "target"),
    [("a,Target,b", "Target"), ("y,a,b", "y"), ("a,y,b", "b"), ("y,target,b", "target")],
)
def test_target_guess(load, names, target):
    record = load(f"{names}\n1,5,2\n4,3,8\n2,9,7\n").record
    assert record.target == target
    assert record.target_guess


@pytest.mark.parametrize("last", [["a", "b", "c"] * 20, ROWS + 1])
def test_no_guess_offers_candidates(load, frame, last):
    frame["last"] = last
    with pytest.raises(TargetNeeded) as raised:
        load(frame)
    assert pickle.loads(pickle.dumps(raised.value)).candidates[:4] == list(frame)[:4]
    assert describe_data(frame, Settings())[0].target == ""


def test_names_match_forgivingly(load, frame):
    frame = frame.rename(columns={"size": "Size, in  m²", "price": "Sale Price"})
    data = load(frame, target="sale_price", features="size, in m2,ROOMS", keep="rooms")
    assert (data.names, data.record.kept) == (["Size, in  m²", "rooms"], ("rooms",))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"drop": "size,room"}, "--drop.*Did you mean 'rooms'"),
        ({"target": "region", "task": "regression"}, "predicts a number"),
        ({"target": "price", "features": "price,size"}, "is the target"),
        ({"keep": "size", "drop": "size"}, "both name"),
        ({"drop": "size,region,rooms"}, "No column is left"),
        ({"time": "region"}, "--time needs"),
        ({"test_where": "region=west"}, "selects none"),
        ({"test_where": "rooms=many"}, "not a value"),
    ],
)
def test_refused_options(load, frame, settings, message):
    with pytest.raises(InputError, match=message):
        load(frame, **settings)


def test_categorical_numbers(load, frame):
    assert load(frame, categorical="rooms")["rooms"] == frame["rooms"].astype(str).tolist()


def test_split_columns_and_the_rows_that_they_cost(load):
    data = load(
        "x,w,g,set,y\n1,1,10,a,1\n2,0,9,a,2\n3,,9,a,3\n4,2,,a,4\n5,3,9,B,\n6,4,9,B,6\n7,5,100,a,7\n",
        weights="w",
        group="g",
        test_where="set=b",
    )
    dataset = data.dataset
    assert (data.names, dataset.rows.tolist()) == (["x"], [0, 5, 6])
    assert (dataset.weights.tolist(), dataset.groups.tolist()) == ([1, 4, 5], [1, 0, 2])
    assert dataset.is_test.tolist() == [False, True, False]
    assert [each.count for each in data.record.rows_left_out] == [1, 1, 1, 1]


def test_negative_weights_are_refused(load):
    with pytest.raises(InputError, match="negative weight -2"):
        load("x,w,y\n1,1,2\n2,-2,3\n4,1,1\n", weights="w")


def test_fingerprints_match_exactly_where_the_features_do(load):
    rows = ["1,0,a,5", "2,-0.0,A,5", "3,,a,5", "4,NA,a,5", "5,0,b,5", "6,5,a,0", "7,0,a,6"]
    prints = load("id,x,c,y\n" + "\n".join(rows)).dataset.fingerprints
    assert pd.factorize(prints)[0].tolist() == [0, 0, 1, 1, 2, 3, 0]


def test_entities_are_ids_that_repeat(load, frame):
    frame.insert(0, "patient", [f"p{n // 4}" for n in ROWS])
    frame.insert(0, "order_id", ROWS + 500)
    [(name, codes)] = load(frame).dataset.entities
    assert (name, codes.tolist()) == ("patient", (ROWS // 4).tolist())


def test_column_order_changes_nothing(load, frame):
    forward, backward = load(frame), load(frame.iloc[:, ::-1], target="price")
    assert all(forward[name] == backward[name] for name in forward.names)


def test_one_row_is_too_few_rather_than_constant(load):
    with pytest.raises(InputError, match="at least 5 rows"):
        load("x,y\n1.5,2\n")


@pytest.mark.parametrize(
    ("name", "form", "kind"),
    [
        *[(name, "1{}", "category") for name in ("ZIP", "PostalCode", "region_code", "home zip")],
        *[(name, "1{}", "numeric") for name in ("lines_of_code", "code_size", "zipper", "CD4")],
        ("branch", "{:03}", "category"),
        ("zip", "{}.5", "numeric"),
    ],
)
def test_codes_are_categories_unless_called_numeric(load, frame, name, form, kind):
    cells = [form.format(n % 6 * 7) for n in ROWS]
    frame.insert(0, name, cells)
    text = frame.to_csv(index=False)
    assert load(text).columns[name].kind == kind
    assert load(text, numeric=name)[name] == list(map(float, cells))
    assert load(text, target=name).y == list(map(float, cells))


DRAW = np.random.default_rng(0)
AGES, AMOUNTS = DRAW.normal(45, 15, 300).clip(1), DRAW.lognormal(6, 1, 300)
COUNTIES = DRAW.choice(DRAW.integers(1, 57, 40) * 1000 + DRAW.integers(1, 99, 40), 300)


@pytest.mark.parametrize(
    ("name", "width", "values", "read_as"),
    [
        *[(name, 3, AGES, "numbers") for name in ("age", "v1", "patient_age")],
        *[(name, 6, AMOUNTS, "numbers") for name in ("amount", "v1", "sales per store")],
        ("v1", 6, AMOUNTS.round(-2), "numbers"),
        ("v1", 4, AGES - 40, "numbers"),
        ("n_children", 2, AGES // 20, "numbers"),
        ("salary", 5, AMOUNTS * 9 + 1000, "numbers"),
        *[(name, 5, COUNTIES, "codes") for name in ("county", "v1")],
        ("v1", 4, COUNTIES % 997, "codes"),
        ("v1", 3, np.arange(300) % 40 + 1, "codes"),
        *[(name, 2, AGES // 20, "codes") for name in ("payment_method", "business_unit")],
        ("cost_center", 4, AGES // 10 * 110, "codes"),
        ("ward", 2, AGES // 3 + 2, "codes"),
        ("age_group", 2, AGES // 3, "codes"),
        ("account", 8, AMOUNTS * 999, "codes"),
    ],
)
def test_padded_measurements_are_told_from_padded_codes(load, name, width, values, read_as):
    values = values.astype(int).tolist()
    data = load(f"{name},x,y\n" + "".join(f"{v:0{width}},{v % 3},{v / 7}\n" for v in values))
    column = data.columns[name]
    assert (column.notes, column.doubt) == ((f"zero-padded, read as {read_as}",), "")
    assert data[name] == values if read_as == "numbers" else column.kind != "numeric"
