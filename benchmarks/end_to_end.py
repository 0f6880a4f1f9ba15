"""From a CSV file to finished HTML and PDF, as a whole process, against a hand-written script.

python benchmarks/end_to_end.py [ROWSxCOLUMNS ...]
"""

import sys
import tempfile
from pathlib import Path
from statistics import median_low

from processes import REPORTGEN, timed
from recipes import correlated, write_csv
from tables import print_table

SCRIPT = Path(__file__).parent / "peers" / "script.py"
GOALS = {"200x50": 1, "20000x200": 2, "500000x100": 6, "200x5000": 4}


def compare(shape, folder):
    rows, columns = map(int, shape.split("x"))
    data = write_csv(folder / f"{shape}.csv", *correlated(rows, columns, seed=11))
    commands = (
        [*REPORTGEN, "run", data, "-o", folder / shape],
        [sys.executable, SCRIPT, data, folder / "script"],
    )
    # In turns, so that a slow spell of the machine meets both. The median passes over a cold start.
    turns = [[*map(timed, commands)] for _ in range(3 if rows * columns < 1e7 else 1)]
    ours, theirs = map(median_low, zip(*turns, strict=True))
    cells = [f"{seconds:.1f} s, {memory / 1e9:.2f} GB" for seconds, memory in (ours, theirs)]
    goal = f"{GOALS[shape]}x" if shape in GOALS else ""
    return [f"{rows:,} x {columns:,}", *cells, f"**{theirs[0] / ours[0]:.1f}x**", goal]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Rows x columns", "reportgen", "Script", "Speed-up", "Goal"]
        print_table(header, (compare(shape, Path(scratch)) for shape in sys.argv[1:] or GOALS))
