"""Whether ending paths early changes the choice, on tables built to have a second minimum.

python benchmarks/early_ends.py [--runs N] [--first-seed N]
"""

import argparse
import time
from unittest import mock

import numpy as np
from recipes import response
from tables import print_table

import reportgen
from reportgen.analysis.search import sweep

ESTIMATORS = {
    "regression": (reportgen.RegularizedRegressionCV, "cv_mse_"),
    "classes": (reportgen.RegularizedLogisticCV, "cv_log_loss_"),
    "counts": (reportgen.RegularizedPoissonCV, "cv_deviance_"),
}
SHAPES = [((500, 450), (0.03, 0.1)), ((450, 1000), (0.07, 0.13)), ((1200, 420), (0.003, 0.04))]


# Each changes the last columns of x, and gives a signal that lies where they hardly vary.
# The gaps are such that the lasso finds it only after its first minimum.
def twins(rng, x, gap):
    hidden = rng.standard_normal(len(x))
    x[:, -1] = x[:, -2] + gap * hidden
    return hidden


def five_twins(rng, x, gap):
    hidden = rng.standard_normal((len(x), 5))
    x[:, -5:] = x[:, -10:-5] + 5**0.5 * gap * hidden
    return hidden.sum(axis=1)


def total_and_parts(rng, x, gap):
    hidden = rng.standard_normal(len(x))
    x[:, -1] = x[:, -5:-1].sum(axis=1) + 3 * gap * hidden
    return hidden


def spectrum(rng, x, gap):
    steps = rng.standard_normal((len(x), 100))
    x[:, -100:] = x[:, -1:] + gap * steps.cumsum(axis=1)
    return steps[:, 40] - steps[:, 70]


DESIGNS = [twins, five_twins, total_and_parts, spectrum]


def table(design, task, seed):
    rng = np.random.default_rng([seed, DESIGNS.index(design), list(ESTIMATORS).index(task)])
    shape, gaps = SHAPES[seed % len(SHAPES)]
    x = rng.standard_normal(shape)
    hidden = design(rng, x, np.exp(rng.uniform(*np.log(gaps))))
    signal = x[:, :8].sum(axis=1) / 8**0.5 + rng.uniform(1, 3) * hidden / hidden.std()
    return x, response(rng, signal, task)


def choice(task, x, y):
    make, loss = ESTIMATORS[task]
    started, fitted = time.process_time(), make().fit(x, y)
    chosen = fitted.family_, fitted.l1_ratio_, fitted.alpha_
    return chosen, getattr(fitted, loss), time.process_time() - started


def rows(seeds):
    for task in ESTIMATORS:
        for design in DESIGNS:
            pairs = []
            for seed in seeds:
                x, y = table(design, task, seed)
                with mock.patch.object(sweep, "_SMALL_KERNEL", np.inf):
                    whole = choice(task, x, y)
                pairs.append((choice(task, x, y), whole))
            yield [
                task,
                design.__name__.replace("_", " "),
                f"{sum(ended[0] == whole[0] for ended, whole in pairs)} of {len(pairs)}",
                f"{max(ended[1] / whole[1] for ended, whole in pairs) - 1:.1%}",
                f"{np.median([ended[2] / whole[2] for ended, whole in pairs]):.2f}",
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--first-seed", type=int, default=100)
    given = parser.parse_args()
    print_table(
        ["Task", "Hidden in", "Same choice", "Worst excess of CV loss", "Time, of whole paths'"],
        rows(range(given.first_seed, given.first_seed + given.runs)),
    )
