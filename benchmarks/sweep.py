"""The sweep against glmnet, scikit-learn and adelie, on the same data and folds.

python benchmarks/sweep.py [map | TASK:ROWSxCOLUMNS[:DESIGN] ...]

TASK is regression, classes, several or counts. DESIGN is a correlation such as 0.95, or the levels
of each category, such as 150. RSCRIPT and ADELIE_PYTHON name the peers' programs,
SEED draws other data, and PATIENCE is the seconds after which a tool is stopped.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from recipes import MAP, Shape
from sklearn.model_selection import KFold
from tables import print_table

PEERS = Path(__file__).parent / "peers"
SHAPES = {"500x30": 4, "5000x100": 6, "20000x200": 10, "200x5000": 2}
GOALS = {
    "regression": {"200x50": 5, "20000x200": 20, "500000x100": 50, "2000x1000": 2.5, "200x5000": 3},
    "classes": SHAPES,
    "several": dict.fromkeys(SHAPES, 2),
    "counts": dict.fromkeys(SHAPES, 2),
}
SEED = int(os.environ.get("SEED", "11"))
PATIENCE = int(os.environ.get("PATIENCE", "150"))
START_UP = 6  # seconds, at most, to import a tool and read the data
TOOLS = {
    "reportgen": [sys.executable, PEERS / "sweep_worker.py", "reportgen"],
    "glmnet": [os.environ.get("RSCRIPT", "Rscript"), PEERS / "glmnet.R"],
    "scikit-learn": [sys.executable, PEERS / "sweep_worker.py", "scikit-learn"],
    "adelie": [
        os.environ.get("ADELIE_PYTHON", sys.executable),
        PEERS / "sweep_worker.py",
        "adelie",
    ],
}


def measure(tool, folder, rows, columns, task, patience):
    """The worker's fields, or a word on why there are none."""
    runs = 5 if rows * columns < 1e5 else 1
    command = [*TOOLS[tool], folder, str(rows), str(columns), str(runs), task]
    try:
        worker = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    except FileNotFoundError:
        return "missing"
    try:
        printed, errors = worker.communicate(timeout=patience)
    except subprocess.TimeoutExpired:
        for process in [*worker.children(recursive=True), worker]:  # or they slow the next tool
            with suppress(psutil.NoSuchProcess):
                process.kill()
        printed, _ = worker.communicate()
        return printed.splitlines()[-1].split() if printed else "stopped"  # a finished run counts
    if worker.returncode:
        return (
            "missing" if "No module named" in errors or "no package called" in errors else "failed"
        )
    return printed.splitlines()[-1].split()


def compare(case, versions):
    shape = Shape.parse(case)
    (x, y), (task, rows, columns, _) = shape.arrays(SEED), shape
    folds = np.empty(rows)
    for number, (_, test) in enumerate(KFold(10, shuffle=True, random_state=0).split(y)):
        folds[test] = number
    with tempfile.TemporaryDirectory() as folder:
        for name, values in (("x", x), ("y", y), ("folds", folds)):
            values.tofile(Path(folder, name))
        found, patience = {}, PATIENCE
        for tool in TOOLS:
            started = time.perf_counter()
            found[tool] = measure(tool, folder, rows, columns, task, patience)
            if tool != "reportgen" and isinstance(found[tool], list):  # only the fastest counts
                patience = min(patience, time.perf_counter() - started + START_UP)
    ran = {tool: fields for tool, fields in found.items() if isinstance(fields, list)}
    versions |= {tool: fields[2] for tool, fields in ran.items()}
    cells = [
        f"{float(ran[tool][0]):.3g} s, {float(ran[tool][1]):.4f}" if tool in ran else found[tool]
        for tool in TOOLS
    ]
    ours = ran.pop("reportgen")
    ratio = min((float(fields[0]) for fields in ran.values()), default=PATIENCE - START_UP) / float(
        ours[0]
    )
    goal = f"{GOALS[task].get(case.partition(':')[2], 2)}x"
    return [
        task,
        shape.label,
        *cells,
        f"**{'' if ran else 'over '}{ratio:.1f}x**",
        goal,
        f"{float(ours[3]):.0e}",
    ]


if __name__ == "__main__":
    seen, cases = {}, [f"{task}:{shape}" for task in GOALS for shape in GOALS[task]]
    cases = MAP if sys.argv[1:] == ["map"] else sys.argv[1:] or cases
    header = ["Task", "Rows x columns", *TOOLS, "Speed-up", "Goal", "Worst residual"]
    print_table(header, (compare(case, seen) for case in cases))
    print(", ".join(f"{tool} {version}" for tool, version in seen.items()))
