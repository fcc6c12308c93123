"""Whole default studies: against a tuned LightGBM, on two cores against one, and against a release.

LightGBM is not a dependency: run it with `uv run --with lightgbm`.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path

import accuracy
import numpy as np
import tables
from interfaces import measure, write_table
from joblib.externals.loky import get_reusable_executor
from real_tables import TABLES, train_and_test

import fewfit

LONG_STUDY = 5
HARD = {
    "5,000 x 300": partial(tables.synthetic, 5000, 300, seed=21),
    "20 categories": partial(tables.categorical, 10_000, seed=21, gaps=0.05),
    "spambase": partial(tables.example, "spambase", "Spam"),
}


def study(train, workers):
    """CPU and wall time, on the rows that LightGBM gets."""
    cpu, wall = time.process_time(), time.perf_counter()
    fewfit.compare(train, "y", split={"kind": "none"}, compute={"workers": workers})
    return time.process_time() - cpu, time.perf_counter() - wall


def on_real_tables(names):
    for warming in ("credit_data", "Wage"):  # loads the kernels and libraries
        study(train_and_test(warming, 0)[0], 1)
        accuracy.measure("LightGBM", warming, 0)
    print(
        "| Table | CPU s | LightGBM's | Ratio | Two cores: first study | next |\n"
        + "|---" * 6
        + "|"
    )
    ratios, gains = [], []
    for name in names:
        train = train_and_test(name, 0)[0]
        (cpu, wall), theirs = study(train, 1), accuracy.measure("LightGBM", name, 0)["seconds"]
        ratios.append(cpu / theirs)
        both = ""
        if wall > LONG_STUDY:
            get_reusable_executor().shutdown()  # the first study pays for starting its workers
            gains.append([wall / study(train, 2)[1] for _ in range(2)])
            both = " | ".join(f"{gain:.2f}" for gain in gains[-1])
        print(
            f"| {name} | {cpu:.2f} | {theirs:.2f} | {ratios[-1]:.1f} | {both or '|'} |", flush=True
        )
    print(f"\nOver LightGBM's time: median {np.median(ratios):.1f}, worst {max(ratios):.1f}.")
    if gains:
        print(
            "Two cores: medians",
            np.median(gains, axis=0).round(2),
            "least",
            np.min(gains, axis=0).round(2),
        )


def whole_command(folder, out, source):
    """The wall time of `fewfit run`, and each method's criterion."""
    command = [
        "fewfit",
        "run",
        "table.csv",
        "--target",
        "y",
        "--out",
        out,
        "tracking.enabled=false",
    ]
    took = measure(*command, cwd=folder, env={"PYTHONPATH": str(source)})
    methods = json.loads((folder / out / "summary.json").read_text())["methods"]
    return took.seconds, {name: own["score"] for name, own in methods.items()}


def against_release(checkout):
    sources = {"now": Path(fewfit.__file__).parent.parent, "then": checkout.resolve() / "src"}
    if not (sources["then"] / "fewfit").is_dir():  # Python would fall back on the installed one
        raise SystemExit(f"{checkout} is not a checkout of fewfit.")
    print(
        "| Table | s | The release's | Ratio | Criteria that differ, now less then |\n"
        + "|---" * 5
        + "|"
    )
    for name, make in {"": tables.loan, **HARD}.items():
        with tempfile.TemporaryDirectory() as place:
            write_table(make, Path(place, "table.csv"))
            (ours, now), (theirs, then) = (
                whole_command(Path(place), *each) for each in sources.items()
            )
        changes = [
            f"{method} {now[method] - score:+.3g}"
            for method, score in then.items()
            if not np.isclose(now[method], score, rtol=1e-6)
        ]
        if name:  # the first table only compiles the kernels
            print(
                f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {', '.join(changes)} |",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default="development", choices=list(TABLES))
    parser.add_argument(
        "--release", type=Path, help="compare three hard studies with this checkout instead"
    )
    arguments = parser.parse_args()
    if arguments.release:
        against_release(arguments.release)
    else:
        on_real_tables(TABLES[arguments.tables])


if __name__ == "__main__":
    main()
