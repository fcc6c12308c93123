"""Time `fewfit.select` beside its peers, on one thread and on all, and compare the answers."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import tables
from time_one import ALPHAS

HERE = Path(__file__).parent
NOT_INSTALLED = 3
TABLES = {
    "10,000 x 50": partial(tables.synthetic, 10_000, 50),
    "100,000 x 50": partial(tables.synthetic, 100_000, 50),
    "2,000 x 40": partial(tables.synthetic, 2000, 40),
    "2,000 x 40 linear": partial(tables.synthetic, 2000, 40, False),
    "2,000 x 60 linear": partial(tables.synthetic, 2000, 60, False),
    "500 x 2,000": partial(tables.synthetic, 500, 2000),
    "loan": tables.loan,
    "spambase": partial(tables.example, "spambase", "Spam"),
    "german credit": partial(tables.example, "german_credit", "good_bad"),
    "rare events 10,000 x 30": partial(tables.synthetic, 10_000, 30, seed=7, intercept=-6),
    "20 categories, 3,000 rows": partial(tables.categorical, 3000),
    "3,000 x 200 linear": partial(tables.synthetic, 3000, 200, False, seed=8),
    "3,000 x 200": partial(tables.synthetic, 3000, 200, seed=9),
}
# Table, task, and each peer with the ratio that is aimed for.
CASES = [
    ("10,000 x 50", "forward", {"BranchGLM": 20, "step": 100}),
    ("10,000 x 50", "backward", {"BranchGLM": 50}),
    ("10,000 x 50", "stepwise", {"BranchGLM": 50}),
    ("loan", "forward", {"BranchGLM": 4, "step": 30}),
    ("2,000 x 40", "exhaustive", {"BranchGLM": 20, "abess": None}),
    ("2,000 x 40 linear", "exhaustive", {"leaps": 200, "lmSubsets": 2, "abess": None}),
    ("2,000 x 60 linear", "exhaustive", {"lmSubsets": 2, "abess": None}),
    ("loan", "ga", {"GA": 100}),
    *[
        (table, task, {"glmnet": 5})
        for table in ("loan", "10,000 x 50", "100,000 x 50")
        for task in ALPHAS
    ],
    ("10,000 x 50", "lasso", {"adelie": 2}),
    ("spambase", "lasso", {"glmnet": 2, "adelie": 2}),
    ("500 x 2,000", "lasso", {"glmnet": 2, "adelie": 2}),
    ("spambase", "forward", {"BranchGLM": 20}),
    ("german credit", "exhaustive", {"BranchGLM": 20}),
    ("rare events 10,000 x 30", "forward", {"BranchGLM": 20}),
    ("rare events 10,000 x 30", "lasso", {"glmnet": 2}),
    ("20 categories, 3,000 rows", "forward", {"BranchGLM": 20}),
    ("3,000 x 200 linear", "forward", {"step": 20}),
    ("3,000 x 200", "forward", {"BranchGLM": 20}),
    ("3,000 x 200", "lasso", {"glmnet": 2}),
]


def time_peer(peer, task, table, threads, peer_python, timeout=None):
    """The peer's time and answer, or None if it is not installed."""
    if peer == "BranchGLM":
        # Whichever of its optimisers is quicker. The second is stopped once it cannot be.
        timed = partial(time_peer, task=task, table=table, threads=threads, peer_python=peer_python)
        runs = [timed("BranchGLM BFGS")]
        if runs[0]:
            with suppress(subprocess.TimeoutExpired):
                runs.append(timed("BranchGLM Fisher", timeout=runs[0]["seconds"] + 8))
        return runs[0] and min(runs, key=lambda run: run["seconds"])
    if peer in ("fewfit", "adelie", "abess"):
        command = [sys.executable if peer == "fewfit" else peer_python, HERE / "time_one.py"]
    elif shutil.which("Rscript"):
        command = ["Rscript", HERE / "peers.R"]
    else:
        return None
    # A peer with workers of its own would be slowed by threads inside each of them.
    own_workers = peer.split()[0] in ("glmnet", "GA", "BranchGLM", "adelie", "abess")
    limits = {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": "1" if own_workers else str(threads),
    }
    out = table.with_suffix(".json")
    done = subprocess.run(
        [*command, peer, task, table, str(threads), out], env=os.environ | limits, timeout=timeout
    )
    if done.returncode == NOT_INSTALLED:
        return None
    done.check_returncode()
    return json.loads(out.read_text())


def objectives(frame, task, answer, count):
    """glmnet's logistic objective at the first `count` penalties."""
    X, y = frame.drop(columns="y").to_numpy(float), frame["y"].to_numpy()
    beta, alpha = np.array(answer["beta"])[:count], ALPHAS[task]
    loss = [np.logaddexp(0, (1 - 2 * y) * (row[0] + X @ row[1:])).mean() for row in beta]
    scaled = beta[:, 1:] * X.std(axis=0)
    penalty = alpha * np.abs(scaled).sum(axis=1) + (1 - alpha) / 2 * (scaled**2).sum(axis=1)
    return loss + np.array(answer["lambda"])[:count] * penalty


def verdict(frame, task, ours, theirs):
    """Whether fewfit's answer is at least as good, and a few words on how they compare."""
    if task == "ga":
        return ours["fitness"] >= theirs[
            "fitness"
        ] - 1e-9, f"F1 {ours['fitness']:.4f} against {theirs['fitness']:.4f}"
    if task in ALPHAS:
        count = min(len(ours["lambda"]), len(theirs["lambda"]))
        if not np.allclose(ours["lambda"][:count], theirs["lambda"][:count], rtol=1e-6):
            return False, "other penalties"
        excess = (
            objectives(frame, task, ours, count) - objectives(frame, task, theirs, count)
        ).max()
        return (
            excess < 1e-10,
            "objective no worse" if excess < 1e-10 else f"objective worse by {excess:.0e}",
        )
    if ours["proven"] is False:
        return False, "unproven"
    if set(ours["terms"]) == set(theirs["terms"]):
        return True, "same subset"
    from fewfit import select

    gap = select(frame[[*theirs["terms"], "y"]], "y", "full").score - ours["fitness"]
    return gap > 0, f"peer's AIC differs by {gap:+.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", default="", help="run the cases whose 'task, table' holds this text"
    )
    parser.add_argument(
        "--peer-python", default=sys.executable, help="a Python with adelie and abess"
    )
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, os.cpu_count()}))
    arguments = parser.parse_args()
    heads = [
        f"{what} ({count} thread{'s' * (count > 1)})"
        for count in arguments.threads
        for what in ("fewfit s", "peer s", "Ratio")
    ]
    print(
        "| Work | Peer | Target |",
        " | ".join(heads),
        "| Answer |\n" + "|---" * (4 + len(heads)) + "|",
    )
    agreed = True
    with tempfile.TemporaryDirectory() as folder:
        for name, task, peers in CASES:
            if arguments.only not in f"{task}, {name}":
                continue
            frame, table = TABLES[name](), Path(folder) / "table.csv"
            frame.to_csv(table, index=False)
            timed = partial(time_peer, task=task, table=table, peer_python=arguments.peer_python)
            ours = [timed("fewfit", threads=count) for count in arguments.threads]
            for peer, target in peers.items():
                theirs = [timed(peer, threads=count) for count in arguments.threads]
                if theirs[0] is None:
                    print(
                        f"| {task}, {name} | {peer} is not installed | | {ours[0]['seconds']:.3g} |",
                        flush=True,
                    )
                    continue
                pairs = list(zip(ours, theirs, strict=True))
                same, words = min(verdict(frame, task, *pair) for pair in pairs)
                agreed &= same
                cells = [
                    f"{a['seconds']:.3g} | {b['seconds']:.3g} | {b['seconds'] / a['seconds']:.1f}"
                    for a, b in pairs
                ]
                row = [
                    f"{task}, {name}",
                    f"{peer} {theirs[0]['version']}",
                    str(target or "none"),
                    *cells,
                    words,
                ]
                print("|", " | ".join(row), "|", flush=True)
    sys.exit(0 if agreed else "Some answers differ.")


if __name__ == "__main__":
    main()
