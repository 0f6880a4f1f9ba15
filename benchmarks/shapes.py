"""The whole study on many shapes: through Python and the command, and at ten times the size.

python benchmarks/shapes.py [map] [growth]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from processes import REPORTGEN, timed
from recipes import MAP, Shape
from tables import print_table

import reportgen

GROWTH = {
    "rows": [
        ("regression:20000x30", "regression:200000x30"),
        ("classes:20000x30", "classes:200000x30"),
        ("counts:20000x30", "counts:200000x30"),
    ],
    "columns": [
        ("regression:200x1000", "regression:200x10000"),
        ("regression:5000x100", "regression:5000x1000"),
        ("classes:200x1000", "classes:200x10000"),
    ],
    "levels": [
        ("regression:5000x300:15", "regression:5000x3000:150"),
        ("classes:5000x300:15", "classes:5000x3000:150"),
    ],
}


def table(shape):
    """Indicators are turned back into their categories."""
    x, y = shape.arrays(seed=23)
    if shape.levels:
        codes = x.reshape(len(x), -1, shape.levels).argmax(axis=2)
        x = np.char.add("level", codes.astype(str))
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def task_of(shape):
    return "classes" if shape.task == "several" else shape.task


def by_command(shape, frame, folder, *options):
    frame.to_parquet(path := folder / "data.parquet")
    words = ["run", path, "-t", "y", "--task", task_of(shape), "-o", folder / "report", *options]
    return timed([*REPORTGEN, *words])


def whole_studies(folder):
    for shape in map(Shape.parse, ("regression:100x3", "classes:100x3")):  # imports are not timed
        reportgen.study(table(shape), target="y")
    for shape in map(Shape.parse, MAP):
        frame, started = table(shape), time.perf_counter()
        reportgen.study(frame, target="y", task=task_of(shape))
        call = time.perf_counter() - started
        seconds, memory = by_command(shape, frame, folder)
        yield shape.task, shape.label, f"{call:.1f} s", f"{seconds:.1f} s, {memory / 1e9:.2f} GB"


def growth(folder):
    for what, pairs in GROWTH.items():
        for pair in pairs:
            shapes = [*map(Shape.parse, pair)]
            found = [by_command(each, table(each), folder, "--format", "json") for each in shapes]
            cells = [f"{seconds:.1f} s, {memory / 1e9:.2f} GB" for seconds, memory in found]
            yield shapes[0].task, shapes[0].label, what, *cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = sys.argv[1:] or ["map", "growth"]
        if "map" in parts:
            header = ["Task", "Rows x columns", "`study`", "Command, with HTML and PDF"]
            print_table(header, whole_studies(Path(scratch)))
        if "growth" in parts:
            header = ["Task", "Rows x columns", "Ten times the", "Before", "After"]
            print_table(header, growth(Path(scratch)))
