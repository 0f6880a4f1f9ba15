"""Public files, read as their publishers describe them. Skipped where the folder is absent."""

import json
from pathlib import Path

import numpy as np
import pytest

from reportgen.data.files.sources import open_source
from reportgen.data.load import load_dataset
from reportgen.settings import Settings

SHARED = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")
ENTRIES = json.loads((SHARED / "expected.json").read_text("utf-8")) if SHARED.is_dir() else []


def settings_of(options):
    given, words = {}, iter(options)
    for word in words:
        given[word[2:]] = True if word == "--keep-codes" else next(words)
    return Settings.parse(given)


@pytest.mark.parametrize("entry", ENTRIES, ids=[entry["file"] for entry in ENTRIES])
def test_expected_entry(entry):
    record = load_dataset(SHARED / entry["file"], settings_of(entry["options"])).record
    columns = {column.name: column for column in record.columns}
    assert (record.target, record.rows_used) == (entry["target"], entry["rows_used"])
    assert record.target_mean == pytest.approx(entry["target_mean"], rel=1e-7)
    assert {name: columns[name].kind for name in entry.get("kinds", {})} == entry.get("kinds", {})
    assert all(columns[name].role == "dropped" for name in entry.get("dropped", []))
    coded = any(column.codes for column in record.columns)
    assert coded == ("sentinel_value" in entry.get("findings", []))


@pytest.mark.parametrize("path", sorted(SHARED.glob("csv-spectrum/csvs/*")), ids=str)
def test_csv_spectrum_cells(path):
    expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_text("utf-8"))
    table, _ = open_source(path, Settings())
    rows = table.pieces[0].read(None).set_axis(table.header, axis=1).to_dict("records")
    assert rows == expected


def test_longley_under_sixty_lines_of_description():
    path = SHARED / "nist" / "Longley.dat"
    lines = path.read_text().splitlines()
    dataset = load_dataset(path, Settings(header_row=60, target="y"))
    truth = np.loadtxt(lines[60:])
    np.testing.assert_array_equal(np.column_stack([dataset.y, dataset.blocks[0].load()]), truth)
