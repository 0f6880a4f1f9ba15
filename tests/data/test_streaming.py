"""A table read in blocks gives the dataset that it gives in memory."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from reportgen.data.blocks import reader
from reportgen.data.load import load_dataset
from reportgen.errors import InputError
from reportgen.settings import Settings


@pytest.fixture
def messy(frame):
    rows = np.arange(len(frame))
    frame.insert(0, "counter", rows + 1)
    frame.insert(0, "customer_id", rows // 3 + 100)
    frame.insert(0, "when", pd.date_range("2024-01-10", periods=len(frame)).strftime("%d/%m/%Y"))
    frame.insert(0, "late", np.where(rows > 40, rows % 4, 0))
    frame.insert(0, "branch", [f"{n % 5:03}" for n in rows])
    frame.insert(0, "lead", [f"{n % 17}.5" if n % 9 else "<0.5" for n in rows])
    frame.insert(0, "genotype", np.resize(["AA", "Aa", "aa"], len(rows)))
    frame.loc[35, "region"], frame.loc[36, "region"] = "line\nbreak", "NORTH"
    frame.loc[37, "rooms"] = -999
    frame.loc[[14, 15, 16, 17, 18, 19, 20, 33], "price"] = np.nan
    return frame


def assert_same(streamed, whole):
    assert streamed.streamed and not whole.streamed
    assert streamed.features == whole.features
    assert streamed.record.columns == whole.record.columns
    assert streamed.record.rows_left_out == whole.record.rows_left_out
    for name in ("y", "rows", "fingerprints", "groups", "times", "weights", "is_test"):
        np.testing.assert_array_equal(getattr(streamed, name), getattr(whole, name))
    np.testing.assert_equal(streamed.entities, whole.entities)
    matrix = whole.blocks[0].load()
    for block in reversed(streamed.blocks):
        loaded = pickle.loads(pickle.dumps(block.load))()
        np.testing.assert_array_equal(loaded, matrix[block.start : block.stop])
    assert sum(block.stop - block.start for block in streamed.blocks) == len(matrix)


@pytest.mark.parametrize("sample_rows", [10, 1000])
@pytest.mark.parametrize(
    ("format", "settings"),
    [
        ("csv", {}),
        ("csv", {"group": "customer_id", "weights": "rooms", "test_where": "late=3"}),
        ("csv.gz", {"time": "when"}),
        ("parquet", {"categorical": "rooms"}),
    ],
)
def test_blocks_equal_memory(messy, tmp_path, monkeypatch, format, settings, sample_rows):
    path = tmp_path / f"data.{format}"
    if format == "parquet":
        messy.to_parquet(path, row_group_size=25)
    else:
        messy.to_csv(path, index=False)
    whole = load_dataset(path, Settings.parse(settings))
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "7")
    monkeypatch.setattr(reader, "SAMPLE_ROWS", sample_rows)
    with ThreadPoolExecutor(2) as executor:
        streamed = load_dataset(path, Settings.parse(settings), executor)
    assert_same(streamed, whole)
    assert ("Sample" in dict(streamed.record.reading)) == (sample_rows == 10)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_of_parts_is_one_table(messy, tmp_path, monkeypatch, format):
    write = getattr(pd.DataFrame, f"to_{format}")
    write(messy[:25], tmp_path / f"part-0.{format}", index=False)
    write(messy[:0], tmp_path / f"part-1.{format}", index=False)
    write(messy.iloc[25:, ::-1], tmp_path / f"part-2.{format}", index=False)
    (tmp_path / "_SUCCESS").touch()
    whole = load_dataset(messy, Settings())
    assert load_dataset(tmp_path, Settings()).fingerprints.tolist() == whole.fingerprints.tolist()
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "10")
    assert_same(load_dataset(tmp_path, Settings()), whole)


def test_a_row_group_larger_than_a_block(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=(25_000, 2))
    pd.DataFrame(values, columns=["x", "y"]).to_parquet(tmp_path / "data.parquet")
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "9000")
    blocks = load_dataset(tmp_path / "data.parquet", Settings()).blocks
    for at in (1, 0, 2, 1):
        np.testing.assert_array_equal(blocks[at].load(), values[9000 * at :][:9000, :1])


def test_partition_folders_are_a_column(load, frame, tmp_path):
    frame.to_parquet(tmp_path / "parts", partition_cols=["region"])
    data = load(tmp_path / "parts", target="price")
    assert dict(zip(data.y, data["region"], strict=True)) == dict(frame[["price", "region"]].values)


def test_parts_of_different_tables_are_refused(load, save):
    save("a,y\n1,2\n", "parts/1.csv")
    with pytest.raises(InputError, match=r"2\.csv: Its columns differ"):
        load(save("b,y\n1,2\n", "parts/2.csv").parent)


@pytest.mark.parametrize(
    ("usual", "later"), [("{}.5", "north"), ("13/01/20{}", "01/13/2024"), ("", "north")]
)
def test_a_block_that_contradicts_the_sample_is_refused(load, monkeypatch, usual, later):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "20")
    monkeypatch.setattr(reader, "SAMPLE_ROWS", 20)
    cells = [later if 40 <= n < 60 else usual.format(n % 50 + 10) for n in range(100)]
    with pytest.raises(InputError, match=r"'v' was taken to be .* after data row 40"):
        load("v,x,y\n" + "".join(f"{cell},{n % 5},{n / 2}\n" for n, cell in enumerate(cells)))


def test_every_part_is_read_or_named(load, save):
    save("a,y\n1,2\n", "parts/license-2024.csv")
    save("a,y\n2,5\n", "parts/later/more.csv")
    save("a,y\n4,7\n", "parts/000000_0")
    save("name,meaning\na,area\n", "parts/docs/codebook.csv")
    data = load(save("About", "parts/README.md").parent)
    assert sorted(data.y) == [2, 5, 7]
    assert data.reading["Not read"] == "'README.md' and 'docs/codebook.csv'"


def test_a_delta_lake_folder_is_refused(load, save):
    save("{}", "parts/_delta_log/0.json")
    with pytest.raises(InputError, match="Delta Lake"):
        load(save("a,y\n1,2\n", "parts/1.csv").parent)


def test_neither_an_index_nor_a_partition_key_is_the_guessed_target(load, frame, tmp_path):
    frame["rooms"] = frame["rooms"].astype("Int64").where(frame["rooms"] > 1)
    frame.set_index("size").to_parquet(tmp_path / "parts", partition_cols=["rooms"])
    data = load(tmp_path / "parts")
    assert (data.record.target, data.columns["rooms"].kind) == ("price", "numeric")
    assert (data.columns["rooms"].missing, data.columns["rooms"].stray) == (
        frame["rooms"].isna().sum(),
        0,
    )


def test_a_total_beyond_the_sample_is_left_out(load, monkeypatch):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "20")
    monkeypatch.setattr(reader, "SAMPLE_ROWS", 20)
    rows = [f"{'total loss' if n == 50 else 'ab'[n % 2]},{n % 5},{n + 9}\n" for n in range(99)]
    rows.insert(70, f"Total,140,{sum(range(9, 79))}\n")
    assert load("kind,x,y\n" + "".join(rows)).y == list(range(9, 108))
