"""Each feature through the command line and through Python: python benchmarks/features.py"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from processes import REPORTGEN, timed
from recipes import correlated
from tables import print_table

import reportgen
from reportgen.settings import flag


def frame(rows, columns, **recipe):
    x, y = correlated(rows, columns, seed=5, **recipe)
    return pd.DataFrame(x).add_prefix("x").round(5).assign(y=y.round(5))


def cases():
    rng, plain = np.random.default_rng(0), frame(2000, 20)
    labels = {
        f"c{k}": np.char.add("level", rng.zipf(1.3, 20_000).clip(max=60).astype(str))
        for k in range(10)
    }
    gappy = frame(20_000, 100)
    gappy.iloc[:, :-1] = gappy.iloc[:, :-1].mask(rng.random((20_000, 100)) < 0.1)
    yield "2,000 x 20", plain, {}
    yield "20,000 x 20", frame(20_000, 20), {}
    yield "200,000 x 20", frame(200_000, 20), {}
    yield "degree 3, 2,000 x 10", frame(2000, 10), {}
    yield "10 categories of 60 levels, 20,000 rows", frame(20_000, 5).assign(**labels), {}
    yield "10% gaps, 20,000 x 100", gappy, {}
    yield "correlation 0.99, 2,000 x 300", frame(2000, 300, correlation=0.99), {}
    yield "`--nested`, 2,000 x 20", plain, {"nested": True}
    yield "`--cv loo`, 500 x 20", plain[:500], {"cv": "loo"}
    yield "`--group`, 2,000 x 20", plain.assign(g=rng.integers(0, 200, 2000)), {"group": "g"}
    yield (
        "`--log-target`, 20,000 x 20",
        frame(20_000, 20).eval("y = exp(y / 9)"),
        {"log_target": True},
    )
    yield "`--pca 10`, 20,000 x 100", gappy, {"pca": 10}
    yield "Excel, 2,000 x 20", plain, {}


def clock(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - started:.2f} s"


def command(*words):
    return f"{timed([*REPORTGEN, *words])[0]:.1f} s"


def measure(folder):
    out = folder / "report"
    reportgen.study(frame(50, 3))  # imports are not timed
    for name, table, settings in cases():
        path = folder / ("data.xlsx" if name.startswith("Excel") else "data.csv")
        (table.to_excel if path.suffix == ".xlsx" else table.to_csv)(path, index=False)
        words = [flag(k) if v is True else f"{flag(k)}={v}" for k, v in settings.items()]
        by_command = command("run", path, "-t", "y", "-o", out, *words)
        yield name, by_command, clock(reportgen.study, path, target="y", **settings)
    new, study = folder / "new.csv", reportgen.load(out)
    frame(200_000, 20).to_csv(new, index=False)
    by_command = command("predict", out, new, "-o", folder / "predicted.csv")
    yield "`predict`, 200,000 x 20", by_command, clock(study.predict, new)
    yield "`render`", command("render", out), clock(study.save, out)
    yield "`--help`", f"{min(timed([*REPORTGEN, '--help'])[0] for _ in range(5)):.2f} s", ""


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Case", "Command, with HTML and PDF", "Python"], measure(Path(scratch)))
