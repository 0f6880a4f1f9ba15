"""Usage: sweep_worker.py TOOL FOLDER ROWS COLUMNS RUNS TASK.

Prints after each run the least seconds so far, the best CV loss and the version.
"""

import sys
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy.special import log_softmax, xlogy

RATIOS = [0.1, 0.5, 0.9, 1.0]


def standardized(x):
    return (x - x.mean(axis=0)) / np.where((sd := x.std(axis=0)) > 0, sd, 1)


def ours(x, y, splits, task):
    import reportgen

    if task == "regression":
        model = reportgen.RegularizedRegressionCV(cv=splits).fit(x, y)
        return model.cv_mse_, model.optimality_
    if task == "counts":
        model = reportgen.RegularizedPoissonCV(cv=splits).fit(x, y)
        return model.cv_deviance_, model.optimality_
    model = reportgen.RegularizedLogisticCV(cv=splits).fit(x, y)
    return model.cv_log_loss_, model.optimality_


def scikit_learn(x, y, splits, task):
    """Spared per-fold scaling. Ridge has RidgeCV's shortcut, or for classes the faster solver."""
    from sklearn.linear_model import ElasticNetCV, LogisticRegressionCV, RidgeCV

    z = standardized(x)
    if task == "regression":
        RidgeCV(alphas=len(y) * np.geomspace(1e-4, 1e3, 100)).fit(z, y)
        net = ElasticNetCV(l1_ratio=RATIOS, alphas=100, cv=splits, n_jobs=2).fit(z, y)
        return (net.mse_path_.mean(axis=-1).min(),)
    if task == "counts":
        sys.exit("No module named for a Poisson lasso")
    depth = 1e-3 if x.shape[0] > x.shape[1] else 1e-2
    shared = {"cv": splits, "scoring": "neg_log_loss", "n_jobs": 2}
    fits = [
        LogisticRegressionCV(alphas=len(y) * alphas, l1_ratios=ratios, solver=solver, **shared)
        for alphas, ratios, solver in (
            (np.geomspace(250, 2.5e-5, 100), [0], "lbfgs"),
            (np.geomspace(0.5, depth / 5, 100), RATIOS, "saga"),
        )
    ]
    return (min(-each.fit(z, y).scores_.mean(axis=0).max() for each in fits),)


def adelie(x, y, splits, task):
    """Spared ridge and per-fold scaling. Its own CV draws its own folds, so these are run here."""
    from concurrent.futures import ThreadPoolExecutor

    import adelie as ad

    z = np.asfortranarray(standardized(x))
    depth = 1e-3 if x.shape[0] > x.shape[1] else 1e-2
    quiet = {"progress_bar": False, "early_exit": False}
    outputs, target = (4, np.eye(4)[y.astype(int)]) if task == "several" else (1, y)
    family = {
        "regression": ad.glm.gaussian,
        "classes": ad.glm.binomial,
        "several": ad.glm.multinomial,
        "counts": ad.glm.poisson,
    }[task]

    def losses(fit, test):
        slopes = fit.betas.toarray().reshape(-1, z.shape[1], outputs)
        linear = z[test] @ slopes + np.reshape(fit.intercepts, (-1, 1, outputs))
        actual, first = target[test], linear[..., 0]
        if task == "several":
            return -(actual * log_softmax(linear, axis=2)).sum(axis=2)
        if task == "classes":
            return np.logaddexp(0, first) - actual * first
        if task == "counts":
            return 2 * (xlogy(actual, actual) - actual * first - actual + np.exp(first))
        return (first - actual) ** 2

    def best(ratio):
        full = ad.grpnet(z, family(target), alpha=ratio, min_ratio=depth, **quiet)
        errors = []
        for train, test in splits:
            glm = family(target, weights=np.bincount(train, minlength=len(y)) / len(train))
            fit = ad.grpnet(z, glm, alpha=ratio, lmda_path=np.array(full.lmdas), **quiet)
            errors.append(losses(fit, test).mean(axis=1))
        shortest = min(map(len, errors))
        return np.mean([each[:shortest] for each in errors], axis=0).min()

    with ThreadPoolExecutor(2) as pool:
        return (min(pool.map(best, RATIOS)),)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, folder, *sizes, task = sys.argv[1:]
    rows, columns, runs = map(int, sizes)
    sweep = {"reportgen": ours, "scikit-learn": scikit_learn, "adelie": adelie}[name]
    x, y, folds = (np.fromfile(Path(folder, part)) for part in ("x", "y", "folds"))
    x = x.reshape(rows, columns)
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(10)]
    sweep(x[:80, :5], y[:80], [(np.arange(50), np.arange(50, 80))], task)  # imports are not timed
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        loss, *extra = sweep(x, y, splits, task)
        seconds.append(time.perf_counter() - started)
        print(min(seconds), loss, version(name), *extra, flush=True)
