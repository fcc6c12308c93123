"""`additive` beside a tuned LightGBM and EBM on the real tables: test loss, size and CPU time.

The peers are not dependencies: run it with `uv run --with lightgbm --with interpret-core`.
"""

import argparse
import json
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from real_tables import TABLES, train_and_test
from tables import synthetic
from threadpoolctl import threadpool_limits

import fewfit
from fewfit.engine.families import LINEAR, LOGISTIC


def with_fewfit(method):
    def fit(train, logistic):
        model = fewfit.select(train, "y", method).model
        return model.predict, len(model.terms), len(model.encoding.terms)

    return fit


def lightgbm(train, logistic):
    """4 or 16 leaves, and the rounds, by five folds."""
    import lightgbm as lgb

    kinds = {
        name: pd.CategoricalDtype(train[name].dropna().unique())
        for name in train.select_dtypes("str")
    }

    def columns(frame):
        known = {
            name: frame[name].where(frame[name].isin(kind.categories))
            for name, kind in kinds.items()
        }
        return (
            frame.assign(**known)
            .astype(kinds)
            .drop(columns="y")
            .pipe(lambda own: own.set_axis(range(own.shape[1]), axis=1))
        )

    settings = {
        "objective": "binary" if logistic else "l2", "learning_rate": 0.04, "feature_fraction": 0.6,
        "bagging_fraction": 0.8, "bagging_freq": 1, "min_data_in_leaf": 15, "num_threads": 1, "verbose": -1,
    }  # fmt: skip
    rows, curves = lgb.Dataset(columns(train), train["y"], free_raw_data=False), {}
    for leaves in (4, 16):
        stop = [lgb.early_stopping(50, verbose=False)]
        found = lgb.cv(
            settings | {"num_leaves": leaves}, rows, 2000, stratified=logistic, callbacks=stop
        )
        curves[leaves] = next(iter(found.values()))
    leaves = min(curves, key=lambda count: curves[count][-1])
    model = lgb.train(settings | {"num_leaves": leaves}, rows, len(curves[leaves]))
    return lambda frame: model.predict(columns(frame)), train.shape[1] - 1, None


def ebm(train, logistic):
    from interpret import glassbox

    kind = (
        glassbox.ExplainableBoostingClassifier
        if logistic
        else glassbox.ExplainableBoostingRegressor
    )
    model = kind(n_jobs=1).fit(train.drop(columns="y"), train["y"])

    def predict(frame):
        X = frame.drop(columns="y")
        return model.predict_proba(X)[:, 1] if logistic else model.predict(X)

    return predict, train.shape[1] - 1, len(model.term_names_)


FITS = {
    "additive": with_fewfit("additive"),
    "forward": with_fewfit("forward"),
    "LightGBM": lightgbm,
    "EBM": ebm,
}
PACKAGES = {"LightGBM": "lightgbm", "EBM": "interpret"}


def bent(rows, seed):
    """Training and test rows of 50 columns, of which every third is skewed, so that its effect is a curve."""
    frame = synthetic(rows + 50_000, 50, seed=21 + seed)
    for name in frame.columns[:50:3]:
        frame[name] = np.exp(frame[name])
    return frame[:rows], frame[rows:]


def measure(name, table, seed):
    train, test = bent(table, seed) if isinstance(table, int) else train_and_test(table, seed)
    family, began = LOGISTIC if train["y"].nunique() == 2 else LINEAR, time.process_time()
    predict, variables, terms = FITS[name](train, family.has_classes)
    seconds, metrics = (
        time.process_time() - began,
        family.measure(test["y"].to_numpy(), predict(test)),
    )
    loss = metrics["log_loss"] if family.has_classes else metrics["rmse"] ** 2
    return {
        "loss": loss,
        "seconds": seconds,
        "variables": variables / (train.shape[1] - 1),
        "terms": terms,
    }


def measure_all(names, table, seed, kept):
    threadpool_limits(1)
    for name in names[:2]:
        for warming in ("universal_bank", "Wage"):  # loads the kernels
            measure(name, warming, 0)
    return {
        name: kept.get(f"{name} {table} {seed}") or measure(name, table, seed) for name in names
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="decides the 70% of rows that train")
    parser.add_argument("--peers", nargs="*", default=list(PACKAGES), choices=list(PACKAGES))
    parser.add_argument(
        "--keep", type=Path, help="a file that keeps the peers' results between runs"
    )
    parser.add_argument("--tables", default="development", choices=list(TABLES))
    parser.add_argument(
        "--rows", type=int, nargs="+", help="synthetic tables of these sizes instead"
    )
    parser.add_argument("--jobs", type=int, default=1, help="tables at once, each on one thread")
    arguments = parser.parse_args()
    names = [
        "additive",
        "forward",
        *(peer for peer in arguments.peers if find_spec(PACKAGES[peer])),
    ]
    kept = (
        json.loads(arguments.keep.read_text()) if arguments.keep and arguments.keep.exists() else {}
    )
    print(
        "| Table |",
        *(f"{name} loss | s |" for name in names),
        "\n" + "|---" * (1 + 2 * len(names)) + "|",
    )
    found = {name: [] for name in names}
    tables = arguments.rows or TABLES[arguments.tables]
    results = Parallel(arguments.jobs, return_as="generator")(
        delayed(measure_all)(names, table, arguments.seed, dict(kept)) for table in tables
    )
    for table, measured in zip(tables, results, strict=True):
        for name in names:
            found[name].append(measured[name])
            if arguments.keep and name in PACKAGES:
                kept[f"{name} {table} {arguments.seed}"] = measured[name]
                arguments.keep.write_text(json.dumps(kept))
        print(
            f"| {table} |",
            *(f"{own[-1]['loss']:.5g} | {own[-1]['seconds']:.2f} |" for own in found.values()),
            flush=True,
        )
    ours = pd.DataFrame(found["additive"])
    print(
        "\n| Model | Additive's loss over its: geometric mean | worst | "
        "Its time over additive's: median | least | Variables | Terms |"
    )
    print("|---" * 7 + "|")
    for name, own in found.items():
        theirs = pd.DataFrame(own, dtype=float)
        losses, times = ours["loss"] / theirs["loss"], theirs["seconds"] / ours["seconds"]
        print(
            f"| {name} | {np.exp(np.log(losses).mean()):.3f} | {losses.max():.2f} | {times.median():.3g} |",
            f"{times.min():.3g} | {theirs['variables'].mean():.0%} | {theirs['terms'].mean():.0f} |".replace(
                "nan", ""
            ),
        )


if __name__ == "__main__":
    main()
