"""Simulated data for the benchmarks."""

from typing import NamedTuple

import numpy as np

MAP = [
    "regression:100x10:0.1",
    "regression:150x140:0.95",
    "regression:350x700:0.2",
    "regression:600x600:0.1",
    "regression:2000x2000",
    "regression:3000x2500:0.9",
    "regression:100x20000:0.3",
    "regression:800x8000:0.5",
    "regression:1000000x10:0.95",
    "regression:5000x3000:150",
    "classes:100x10:0.1",
    "classes:150x700:0.999",
    "classes:400x350:0.95",
    "classes:1500x1500",
    "classes:500x4000:0.2",
    "classes:300000x20:0.3",
    "classes:3000x1000:100",
    "several:300x300:0.3",
    "several:1500x400:20",
    "counts:380x360:0.5",
    "counts:1000x900:0.3",
    "counts:200000x30:0.95",
]


class Shape(NamedTuple):
    task: str
    rows: int
    columns: int
    design: float  # a correlation, or from 2 the levels of each category

    @classmethod
    def parse(cls, case):
        task, size, design = [*case.split(":"), "0.7"][:3]
        return cls(task, *map(int, size.split("x")), float(design))

    @property
    def levels(self):
        return int(self.design)

    @property
    def label(self):
        design = f", {self.design:g} {'levels' if self.levels else 'correlated'}"
        return f"{self.rows:,} x {self.columns:,}{design * (self.design != 0.7)}"

    def arrays(self, seed):
        if self.levels:
            return categories(self.rows, self.columns, self.levels, seed, self.task)
        return correlated(self.rows, self.columns, seed, self.design, task=self.task)


def correlated(rows, columns, seed=0, correlation=0.7, effects=20, task="regression"):
    """Columns in groups of ten that share `correlation`, and a few true effects.

    R² is near 0.8, the AUC of "classes" near 0.85, and "several" has four classes.
    """
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    x *= np.sqrt(1 - correlation)
    for start in range(0, columns, 10):
        x[:, start : start + 10] += np.sqrt(correlation) * rng.standard_normal((rows, 1))
    return x, outcome(rng, x, effects, task)


def categories(rows, columns, levels, seed=0, task="regression"):
    """One indicator for each level, of which a quarter have an effect."""
    rng, count = np.random.default_rng(seed), columns // levels
    x = np.zeros((rows, count * levels))
    x[
        np.arange(rows)[:, None],
        rng.integers(levels, size=(rows, count)) + levels * np.arange(count),
    ] = 1
    return x, outcome(rng, x, columns // 4, task)


def outcome(rng, x, effects, task):
    columns = x.shape[1]
    truth = np.zeros((4 if task == "several" else 1, columns))
    for own in truth:
        active = rng.choice(columns, min(effects, max(1, columns // 2)), replace=False)
        own[active] = rng.standard_normal(len(active))
    if task != "several":
        return response(rng, x @ truth[0], task)
    scores = x @ truth.T
    return (1.5 * scores / scores.std() + rng.gumbel(size=scores.shape)).argmax(1).astype(float)


def response(rng, signal, task):
    rows = len(signal)
    if task == "regression":
        return signal + 0.5 * signal.std() * rng.standard_normal(rows)
    if task == "counts":
        return rng.poisson(np.exp(0.5 + 0.7 * signal / signal.std())).astype(float)
    return (2 * signal / signal.std() > rng.logistic(size=rows)).astype(float)


def write_csv(path, x, y):
    header = ",".join([*(f"x{k}" for k in range(x.shape[1])), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")
    return path
