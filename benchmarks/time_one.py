"""Times one Python peer's 10-fold lasso on fewfit's penalties: time_one.py PEER TASK FOLDER"""

import importlib.metadata
import json
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

NOT_INSTALLED = 3


def timed(call):
    """The median of up to seven calls within a second, and the answer. A slow first call counts."""
    seconds = []
    while len(seconds) < 8 and sum(seconds) < 1:
        began = time.perf_counter()
        answer = call()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:] or seconds), answer


def each_path(follow, Z, y, logistic, folds):
    """The path and its losses in each fold, and then the path on all rows."""
    for train, rest in folds:
        intercepts, slopes = follow(train)
        eta = slopes @ Z[rest].T + intercepts[:, None]
        losses = np.logaddexp(0, (1 - 2 * y[rest]) * eta) if logistic else (y[rest] - eta) ** 2
        losses.mean(axis=1)
    return follow(np.arange(len(y)))


def adelie(Z, y, logistic, lambdas, folds):
    """Fold by fold, which is quicker than cv_grpnet."""
    import adelie as ad

    def follow(rows):
        family = ad.glm.binomial if logistic else ad.glm.gaussian
        outcomes = family(y, weights=np.bincount(rows, minlength=len(y)) / len(rows))
        path = ad.grpnet(Z, outcomes, lmda_path=lambdas, early_exit=False, progress_bar=False)
        return path.intercepts, path.betas.toarray()

    return each_path(follow, Z, y, logistic, folds)


def glum(Z, y, logistic, lambdas, folds):
    """Fold by fold, since its cross-validation gives no path on all rows."""
    from glum import GeneralizedLinearRegressor

    def follow(rows):
        path = GeneralizedLinearRegressor(
            family="binomial" if logistic else "normal", l1_ratio=1, alpha=lambdas.tolist(),
            alpha_search=True,
        ).fit(Z[rows], y[rows])  # fmt: skip
        return path.intercept_path_, path.coef_path_

    return each_path(follow, Z, y, logistic, folds)


def scikit_learn(Z, y, logistic, lambdas, folds):
    """Its logistic path exists only in the folds, so all rows make one more. liblinear is its quickest."""
    from sklearn import linear_model

    if not logistic:
        linear_model.LassoCV(alphas=lambdas, cv=folds).fit(Z, y)
        slopes = linear_model.lasso_path(Z, y - y.mean(), alphas=lambdas)[1].T
        return np.full(len(slopes), y.mean()), slopes
    fit = linear_model.LogisticRegressionCV(
        Cs=1 / (len(y) * lambdas), cv=[(np.arange(len(y)), folds[0][1]), *folds], l1_ratios=[1],
        solver="liblinear", intercept_scaling=10, scoring="neg_log_loss", refit=False,
        use_legacy_attributes=False,
    ).fit(Z, y)  # fmt: skip
    path = fit.coefs_paths_[0].reshape(len(lambdas), -1)
    return path[:, -1], path[:, :-1]


RUNS = {"adelie": adelie, "glum": glum, "scikit-learn": scikit_learn}


def lasso(peer, X, y, lambdas):
    means, scales, ids = X.mean(axis=0), X.std(axis=0), np.arange(len(y)) % 10
    folds = [((ids != fold).nonzero()[0], (ids == fold).nonzero()[0]) for fold in range(10)]
    Z, logistic = np.asfortranarray((X - means) / scales), len(np.unique(y)) == 2
    intercepts, slopes = RUNS[peer](Z, y, logistic, lambdas, folds)
    return np.column_stack([intercepts - slopes / scales @ means, slopes / scales])


def main(peer, task, folder):
    try:
        version = importlib.metadata.version(peer)
    except importlib.metadata.PackageNotFoundError:
        sys.exit(NOT_INSTALLED)
    frame = pd.read_csv(Path(folder, "table.csv"))
    X, y = frame.drop(columns="y").to_numpy(float), frame["y"].to_numpy(float)
    lambdas = np.array(json.loads(Path(folder, "lambdas.json").read_text()))
    lasso(peer, X, y, lambdas[:8])  # its imports, which R also makes before the clock starts
    seconds, beta = timed(partial(lasso, peer, X, y, lambdas))
    answer = {
        "lambda": lambdas.tolist(),
        "beta": beta.tolist(),
        "seconds": seconds,
        "version": version,
    }
    Path(folder, "answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
