"""Times fewfit or one Python peer: time_one.py PEER TASK TABLE.csv THREADS OUT.json"""

import importlib.metadata
import importlib.util
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

ALPHAS = {"ridge": 0.0, "elastic_net": 0.5, "lasso": 1.0}


def fewfit(task, frame, threads):
    from fewfit import select

    options = {"fitness": "f1"} if task == "ga" else {}
    if task in ALPHAS:
        options["fold_ids"] = np.arange(len(frame)) % 10
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "if"]
    found = select(frame, "y", task, categorical=texts, **options)
    return lambda: describe(found, frame)


def describe(found, frame):
    if "path" not in found.tables:
        return {"terms": found.terms, "fitness": found.score, "proven": found.details.get("proven")}
    X = frame.drop(columns="y")
    table = found.table("path_coefficients").set_index("name")
    slopes = table.reindex(X.columns, fill_value=0).to_numpy().T / X.std().to_numpy()
    intercepts = table.loc["(Intercept)"].to_numpy() - slopes @ X.mean().to_numpy()
    beta = np.column_stack([intercepts, slopes])
    return {"lambda": found.tables["path"]["lambda"].tolist(), "beta": beta.tolist()}


def adelie(task, frame, threads):
    """A path on glmnet's grid, then the same path in each fold, which is quicker than cv_grpnet."""
    import adelie as ad

    X, y = frame.drop(columns="y").to_numpy(float), frame["y"].to_numpy(float)
    Z = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
    options = {"alpha": ALPHAS[task], "n_threads": threads, "progress_bar": False}
    ratio = 1e-2 if X.shape[0] < X.shape[1] else 1e-4
    path = ad.grpnet(
        Z, ad.glm.binomial(y), min_ratio=ratio, adev_tol=0.999, ddev_tol=1e-5, **options
    )
    for fold in range(10):
        train = np.arange(len(y)) % 10 != fold
        family = ad.glm.binomial(y, weights=train / train.sum())
        fit = ad.grpnet(Z, family, lmda_path=path.lmdas, early_exit=False, **options)
        eta = fit.betas @ Z[~train].T + fit.intercepts[:, None]
        np.logaddexp(0, (1 - 2 * y[~train]) * eta).mean(axis=1)
    slopes = path.betas.toarray() / X.std(axis=0)
    beta = np.column_stack([path.intercepts - slopes @ X.mean(axis=0), slopes])
    return lambda: {"lambda": list(path.lmdas), "beta": beta.tolist()}


def abess(task, frame, threads):
    import abess

    X = frame.drop(columns="y")
    kind = abess.LogisticRegression if frame["y"].nunique() == 2 else abess.LinearRegression
    fit = kind(support_size=range(X.shape[1] + 1), ic_type="aic", thread=threads)
    fit.fit(X.to_numpy(), frame["y"].to_numpy())
    return lambda: {"terms": X.columns[fit.coef_ != 0].tolist()}


def main(peer, task, table, threads, out):
    if importlib.util.find_spec(peer) is None:
        sys.exit(3)
    frame = pd.read_csv(table).copy()
    run, seconds = {"fewfit": fewfit, "adelie": adelie, "abess": abess}[peer], []
    # The first call pays for imports, as R's does not: its packages load before the clock starts.
    while len(seconds) < 2 or (len(seconds) < 8 and sum(seconds[1:]) < 2):
        began = time.perf_counter()
        answer = run(task, frame, int(threads))
        seconds.append(time.perf_counter() - began)
    result = {**answer(), "seconds": min(seconds[1:]), "version": importlib.metadata.version(peer)}
    Path(out).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
