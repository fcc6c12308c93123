"""How often the study's conclusions are right: its 95% intervals, and "Nothing was found"."""

import argparse
import itertools

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import fewfit

FRESH_ROWS = 40_000
GROUP_ROWS = 10
# Each target's intercept. Rare means 10% events.
TARGETS = {"balanced": 0.0, "rare": -2.9, "numeric": None}
SPLITS = {
    "random": {},
    "group": {"kind": "group", "column": "unit"},
    "time": {"kind": "time", "column": "unit"},
}
RESAMPLINGS = {
    "10 folds": {},
    "3 folds": {"folds": 3},
    "5 folds, 3 repeats": {"folds": 5, "repeats": 3},
    "bootstrap": {"kind": "bootstrap"},
}
SHOWN = [
    *itertools.product(["log_loss", "auc", "test_auc"], ["balanced", "rare"]),
    *itertools.product(["rmse", "r2"], ["numeric"]),
]
# Rows, variables, the size of three effects, the target and the split.
SIGNALS = [
    (120, 8, 1.0, "balanced", "random"),
    (120, 8, 1.0, "balanced", "time"),
    (120, 8, 0, "balanced", "random"),
    (120, 8, 0, "numeric", "random"),
    (120, 20, 0, "balanced", "random"),
    (300, 8, 0, "rare", "random"),
    (300, 8, 0, "balanced", "group"),
    (300, 8, 0, "balanced", "time"),
]


def draw(rng, rows, target, split="random", columns=8, effect=0.8):
    """Three effects. Rows of one group share most of their variables' variance, and of their luck."""
    unit = np.arange(rows) // GROUP_ROWS
    X, luck = rng.standard_normal((rows, columns)), rng.standard_normal(rows)
    if split == "group":
        X = 0.5 * X + np.sqrt(0.75) * rng.standard_normal((rows, columns))[unit]
        luck = np.sqrt(0.5) * (luck + rng.standard_normal(rows)[unit])
    y = effect * X[:, :3].sum(axis=1) + 1.7 * luck
    if TARGETS[target] is not None:
        y = (y + TARGETS[target] > 0).astype(float)
    frame = pd.DataFrame(X, columns=[f"x{j}" for j in range(columns)]).assign(y=y)
    return frame if split == "random" else frame.assign(unit=unit)


def covers(seed, target, split, resampling, rows=600):
    """Whether each interval of the recommended model holds its value on fresh rows."""
    rng = np.random.default_rng([seed, 1])
    frame, fresh = draw(rng, rows, target, split), draw(rng, FRESH_ROWS, target, split)
    study = fewfit.compare(
        frame, "y", run=["full", "forward"], split=SPLITS[split],
        resampling=RESAMPLINGS[resampling], seed=seed, compute={"workers": 1},
    )  # fmt: skip
    actual = study.model.family.measure(fresh["y"].to_numpy(), study.model.predict(fresh))
    intervals = study.summary["methods"][study.recommended]["intervals"]
    found = {
        name: low <= actual[name] <= high
        for name, (low, high) in intervals.items()
        if low is not None
    }
    if "test_auc" in study.findings.tables:
        row = study.table("test_auc").set_index("method").loc[study.recommended]
        found["test_auc"] = row["low"] <= actual["auc"] <= row["high"]
    return found


def finds_signal(seed, rows, columns, effect, target, split, **settings):
    """Whether the study, by default with every method, reports any signal."""
    frame = draw(np.random.default_rng([seed, 2]), rows, target, split, columns, effect)
    study = fewfit.compare(
        frame, "y", split=SPLITS[split], seed=seed, compute={"workers": 1}, **settings
    )
    return study.summary["recommendation"]["found_signal"]


def print_coverage(pool, trials):
    print(
        "| Split | Resampling |",
        *(f"{name}, {target} |" for name, target in SHOWN),
        "Other metrics |",
    )
    print("|---" * (3 + len(SHOWN)) + "|")
    for split, resampling in itertools.product(SPLITS, RESAMPLINGS):
        if split == "time" and resampling not in ("10 folds", "3 folds"):
            continue  # time runs forwards only
        shares = {}
        for target in TARGETS:
            found = pool(delayed(covers)(seed, target, split, resampling) for seed in range(trials))
            shares[target] = pd.DataFrame(found).mean()
        cells = (f"{shares[target][name]:.1%} |" for name, target in SHOWN)
        others = pd.concat(own.drop(list(dict(SHOWN)), errors="ignore") for own in shares.values())
        print(
            f"| {split} | {resampling} |",
            *cells,
            f"{others.min():.0%} to {others.max():.0%} |",
            flush=True,
        )


def print_signal(pool, trials):
    print("| Rows | Variables | Effects | Target | Split | Signal is found |\n" + "|---" * 6 + "|")
    for case in SIGNALS:
        share = np.mean(pool(delayed(finds_signal)(seed, *case) for seed in range(trials)))
        print("|", *(f"{each} |" for each in case), f"{share:.1%} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["coverage", "signal"])
    parser.add_argument("--trials", type=int, default=300)
    arguments = parser.parse_args()
    with Parallel(-1) as pool:
        {"coverage": print_coverage, "signal": print_signal}[arguments.part](pool, arguments.trials)


if __name__ == "__main__":
    main()
