"""Time `fewfit.select` beside its peers on one thread, and compare the answers.

It prints a row for each table as it goes, and then the medians over tables or seeds. A peer that is
stopped counts with the limit as its time, so such a ratio is a lower bound.
"""

import argparse
import gc
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import real_tables
import tables
from peer_answers import fewfit_answer, verdict
from threadpoolctl import threadpool_limits
from time_one import NOT_INSTALLED, RUNS, timed

import fewfit
from fewfit.engine.threads import confined

HERE = Path(__file__).parent
SEEDS = range(1, 6)


def real(sources, logistic):
    return {
        name: lambda name=name: real_tables.train_and_test(name, 0)[0]
        for name, source in sources.items()
        if (source.positive is not None) == logistic
    }


def seeded(make, *arguments, **options):
    return {f"seed {seed}": partial(make, *arguments, seed=seed, **options) for seed in SEEDS}


def cases(sources):
    """Each has a task, a name for its tables, those, and its peers."""
    logistic, linear = real(sources, True), real(sources, False)
    paths = ["glmnet", "adelie", "glum", "scikit-learn"]
    return [
        ("forward", "real logistic", logistic, ["BranchGLM", "step"]),
        ("backward", "real logistic", logistic, ["BranchGLM"]),
        ("exhaustive", "real logistic", logistic, ["BranchGLM"]),
        ("forward", "real linear", linear, ["BranchGLM", "step"]),
        ("backward", "real linear", linear, ["BranchGLM"]),
        ("exhaustive", "real linear", linear, ["lmSubsets"]),
        ("each size", "real linear", linear, ["lmSubsets", "leaps"]),
        ("lasso", "real logistic", logistic, paths),
        ("lasso", "real linear", linear, paths),
        ("lasso", "400 x 2,500 skewed", seeded(tables.skewed, 400, 2500), paths[:2]),
        ("forward", "10,000 x 50", seeded(tables.synthetic, 10_000, 50), ["BranchGLM"]),
        ("exhaustive", "2,000 x 40", seeded(tables.synthetic, 2000, 40), ["BranchGLM"]),
        ("exhaustive", "2,000 x 60 linear", seeded(tables.synthetic, 2000, 60, False), ["lmSubsets"]),
        ("ga", "loan", {"loan": tables.loan}, ["GA"]),
    ]  # fmt: skip


def as_peers_need(frame, indicators):
    """Plain names, and no gaps or redundant variables. With `indicators`, a column for each level."""
    X = frame.drop(columns="y")
    texts = X.select_dtypes("str").columns
    X = X.fillna(X.median(numeric_only=True))
    X[texts] = "L" + X[texts].apply(lambda own: pd.factorize(own.fillna(""))[0]).astype("str")
    if indicators:
        X = pd.get_dummies(X, drop_first=True, dtype=float)
    X = X.set_axis([f"x{j + 1}" for j in range(X.shape[1])], axis=1).reset_index(drop=True)
    whole = X.copy().assign(y=frame["y"].to_numpy())
    if X.shape[1] < len(X):
        whole = whole[[*fewfit.select(whole, "y", "full", **kinds(whole)).terms, "y"]].copy()
    return whole


def kinds(frame):
    """Every peer takes numbers as numbers and text as categories."""
    texts = list(frame.select_dtypes("str"))
    return {"categorical": texts, "numeric": list(frame.columns.drop([*texts, "y"]))}


def time_fewfit(task, frame):
    method, options = {
        "each size": ("exhaustive", {"top": 1}),
        "ga": ("ga", {"fitness": "f1"}),
        "lasso": ("lasso", {"fold_ids": np.arange(len(frame)) % 10}),
    }.get(task, (task, {}))
    gc.freeze()  # the collector would scan the peers' answers in fewfit's time
    with confined(), threadpool_limits(1):
        seconds, found = timed(
            partial(fewfit.select, frame, "y", method, **kinds(frame), **options)
        )
    return {**fewfit_answer(found, frame), "seconds": seconds}


def time_peer(peer, task, folder, arguments, limit):
    """Its time and answer, or a few words on why there is none."""
    if peer == "BranchGLM":
        # Whichever of its optimisers is quicker. The second is stopped once it cannot be.
        first = time_peer("BranchGLM BFGS", task, folder, arguments, limit)
        limit = min(limit, first.get("seconds", limit) + 3)
        second = time_peer("BranchGLM Fisher", task, folder, arguments, limit)
        return min(first, second, key=lambda run: ("problem" in run, run.get("seconds", np.inf)))
    if peer in RUNS:
        command = [arguments.peer_python, HERE / "time_one.py"]
    elif shutil.which("Rscript"):
        command = ["Rscript", HERE / "peers.R"]
    else:
        return {"problem": "not installed"}
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        # Start-up takes up to three seconds, and a Python peer's short first path a little more.
        done = subprocess.run(
            [*command, peer, task, folder],
            env=one_thread,
            timeout=limit * (1.2 if peer in RUNS else 1) + 3,
            capture_output=True,
        )
    except subprocess.TimeoutExpired:
        return {"problem": "stopped", "seconds": limit}
    if done.returncode:
        return {"problem": "not installed" if done.returncode == NOT_INSTALLED else "fails"}
    return json.loads((folder / "answer.json").read_text())


def compare(task, frame, peers, arguments):
    """A row for each peer. Only BranchGLM and `step` move a category's columns together."""
    frame = as_peers_need(frame, indicators=peers[0] != "BranchGLM")
    ours = time_fewfit(task, frame)
    with tempfile.TemporaryDirectory() as place:
        frame.to_csv((folder := Path(place)) / "table.csv", index=False)
        (folder / "lambdas.json").write_text(json.dumps(ours.get("lambda")))
        for peer in (peer for peer in peers if peer not in arguments.without):
            theirs = time_peer(peer, task, folder, arguments, arguments.limit)
            good, words = verdict(frame, kinds(frame), ours, theirs)
            seconds = theirs.get("seconds", np.nan)
            # A search that gave up its proof has done less than the peer.
            ratio = np.nan if ours.get("proven") is False else seconds / ours["seconds"]
            yield peer, ours["seconds"], seconds, ratio, good, words


def print_summary(rows):
    print("\n| Work | Tables | Peer | fewfit s | Times faster: median | least | Answers |")
    print("|---" * 7 + "|")
    for (task, name, peer), own in rows.groupby(["task", "tables", "peer"], sort=False):
        kinds = own["words"].str.split(" by ").str[0].value_counts()
        print(
            f"| {task} | {name} | {peer} | {own['ours'].median():.2g} | {own['ratio'].median():.3g} |",
            f"{own['ratio'].min():.2g} | {', '.join(f'{count} {kind}' for kind, count in kinds.items())} |",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the cases whose 'task, tables' holds this text")
    parser.add_argument("--tables", default="development", choices=list(real_tables.TABLES))
    parser.add_argument("--without", nargs="+", default=[], help="peers to leave out")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="a Python with adelie and glum"
    )
    parser.add_argument("--limit", type=float, default=10, help="seconds until a peer is stopped")
    arguments = parser.parse_args()
    print("| Work | Table | Peer | fewfit s | Peer s | Ratio | Answer |\n" + "|---" * 7 + "|")
    for method in ("exhaustive", "lasso"):  # loads the kernels
        fewfit.select(real_tables.real_table("credit_data"), "y", method)
    rows = []
    for task, name, makers, peers in cases(real_tables.TABLES[arguments.tables]):
        for table, make in makers.items() if arguments.only in f"{task}, {name}" else ():
            for row in compare(task, make(), peers, arguments):
                peer, ours, theirs, ratio, _, words = row
                print(
                    f"| {task} | {name}: {table} | {peer} | {ours:.3g} | {theirs:.3g} | "
                    f"{ratio:.1f} | {words} |",
                    flush=True,
                )
                rows.append((task, name, *row))
    found = pd.DataFrame(
        rows, columns=["task", "tables", "peer", "ours", "theirs", "ratio", "good", "words"]
    )
    print_summary(found)
    absent = found["words"].str.startswith(("peer fails", "peer not installed"))
    if absent.groupby([found["task"], found["tables"], found["peer"]]).all().any():
        sys.exit("A peer is missing, or fails on every table of a case.")
    sys.exit(0 if found["good"].all() else "A peer's answer is better, or not comparable.")


if __name__ == "__main__":
    main()
