"""Simulated weekly exports: python benchmarks/drift.py [SERIES [DATES...]]

Each series is 20 weekly exports, run as a batch runs them. An alarm is a week that the index calls
worse, or in which it says that the data changed. From the state after week 10, the series also goes
on for two weeks with each planted change, which counts as reported only if the index names it.
"""

import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from reportgen.batch.history import prune
from reportgen.batch.member import run_member
from reportgen.batch.plan import Job, Member
from reportgen.settings import Settings

WEEKS, PLANTED_AFTER = 20, 10
ROWS_A_DAY, FIRST_WEEKS = 12, 6
WEEK = 7 * ROWS_A_DAY
PLANTS = ("level", "slope", "gaps")
SIZES = (1, 2)
QUICK = {"format": "json", "degrees": [1], "folds": 3, "l1_ratios": [0.5], "target": "sales"}


@dataclass(frozen=True)
class Design:
    export: str  # growing, rolling or replaced
    errors: str  # independent, heavy-tailed or correlated
    time: str  # none, a column, or --time
    task: str = "regression"

    @property
    def settings(self):
        # With only three folds in time order, a study often finds no signal, and so is truly worse.
        given = QUICK | ({"time": "time", "folds": 6} if self.time == "--time" else {})
        return Settings.parse(given | ({"task": "counts"} if self.task == "counts" else {}))


def _persistent(rng, count, correlation):
    """An autoregression with unit variance."""
    steps = rng.normal(size=count + 50)
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], steps)[50:]


def table(design, seed, plant=None, size=1):
    """All weeks' rows. `size` is in sds of the noise; for gaps, 1 takes them from 3% to 30%."""
    rng, count = np.random.default_rng(seed), WEEK * (FIRST_WEEKS + WEEKS)
    day = np.arange(count) // ROWS_A_DAY
    price, ads, noise = rng.normal(size=(3, count))
    if design.errors == "heavy-tailed":
        noise = rng.standard_t(4, count) / np.sqrt(2)
    elif design.errors == "correlated":  # from row to row, and through a shock of each day
        shocks = _persistent(rng, day[-1] + 1, 0.5)[day]
        noise = np.sqrt(0.85) * _persistent(rng, count, 0.5) + np.sqrt(0.15) * shocks
        ads = _persistent(rng, count, 0.8)
    region = rng.choice(["north", "south", "east"], count)
    later = np.arange(count) >= WEEK * (FIRST_WEEKS + PLANTED_AFTER)
    signal = 2 * price + ads + (region == "north")
    noise += size * later * {"level": 1, "slope": -price}.get(plant, 0)
    gaps = rng.random(count) < np.where(later & (plant == "gaps"), 0.3 * size, 0.03)
    sales = {
        "regression": lambda: (20 + signal + noise).round(3),
        "classes": lambda: np.where(signal / 2 + noise > 0.5, "yes", "no"),
        "counts": lambda: rng.poisson(np.exp(2 + 0.3 * (signal + noise))),
    }[design.task]()
    frame = pd.DataFrame(
        {
            "time": pd.date_range("2026-01-05", periods=count, freq=f"{24 // ROWS_A_DAY}h"),
            "price": (10 + price).round(3),
            "ads": np.where(gaps, np.nan, 5 + ads).round(3),
            "region": region,
            "sales": sales,
        }
    )
    return frame.drop(columns="time") if design.time == "none" else frame


def run_week(design, rows, week, folder):
    """The batch's run of the export at the end of this week. Week 0 is the first."""
    stop = WEEK * (FIRST_WEEKS + week)
    start = {"growing": 0, "rolling": WEEK * week, "replaced": stop - WEEK}[design.export]
    rows[start:stop].to_csv(data := folder.parent / "export.csv", index=False)
    (folder.parent / ".reportgen").mkdir(exist_ok=True)
    member = Member(name=folder.name, data=data, settings=design.settings, other_targets=())
    result = run_member(Job(member, folder, None, 1, None))
    assert not result.cause, result.cause
    return prune(folder, 20)[-1]


def is_alarm(run):
    return run.outcome == "worse" or run.judged.data_shifted or run.changes.data_shifted


def names(run, plant):
    changes = run.judged
    if plant == "gaps":
        return "ads" in [each.column for each in changes.gaps]
    column = {"level": None, "slope": "price"}[plant]
    return run.outcome == "worse" or column in [each.column for each in changes.patterns]


def series(design, seed, folder, sizes=SIZES):
    """Counts of the weeks without a change, by outcome, and of the changes reported."""
    counts, steady, study = Counter(), table(design, seed), folder / "steady"
    for week in range(WEEKS + 1):
        run = run_week(design, steady, week, study)
        if run.changes:
            counts.update(["weeks", run.outcome, *["alarms"] * is_alarm(run)])
        for plant, size in product(PLANTS, sizes) if week == PLANTED_AFTER else ():
            rows = table(design, seed, plant, size)
            copy = shutil.copytree(study, folder / f"{plant}-{size}")
            runs = (run_week(design, rows, week + later, copy) for later in (1, 2))
            counts[plant, size] += any(names(each, plant) for each in runs)
    return counts


def main(count, only=None):
    from tables import print_table

    exports, errors = (
        ("growing", "rolling", "replaced"),
        ("independent", "heavy-tailed", "correlated"),
    )
    designs = [Design(*each) for each in product(exports, errors, ("none", "--time"))]
    designs += [Design(export, "correlated", "a column") for export in exports]
    designs += [
        Design(export, "independent", "none", task)
        for task in ("classes", "counts")
        for export in exports
    ]

    def rows():
        for number, design in enumerate(designs):
            if only and design.time not in only:
                continue
            total = Counter()
            for seed in range(number * count, (number + 1) * count):
                with tempfile.TemporaryDirectory() as folder:
                    total += series(design, seed, Path(folder))
            shares = (total[name] / total["weeks"] for name in ("alarms", "worse", "too_few_rows"))
            yield [
                design.task,
                design.export,
                design.errors,
                design.time,
                *(f"{share:.0%}" for share in shares),
                *(", ".join(str(total[plant, size]) for size in SIZES) for plant in PLANTS),
            ]

    header = ["Task", "Export", "Errors", "Dates", "Alarms", "Worse", "Too few rows"]
    print_table([*header, "Level", "Slope", "Gaps"], rows())
    print(f"The last three count the series, of {count}, that report a change of size 1, and of 2.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4, sys.argv[2:])
