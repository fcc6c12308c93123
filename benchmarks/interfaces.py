"""Time every stage and method through every interface, with peak memory. Needs Linux or macOS."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tables

TABLES = {
    "german credit": partial(tables.example, "german_credit", "good_bad", ("purpose",)),
    "toyota (linear)": partial(tables.example, "toyota_corolla", "Price", ("Id", "Model")),
    "spambase": partial(tables.example, "spambase", "Spam"),
}
for family, logistic in (("", True), (" linear", False)):
    for rows, columns in ((10_000, 50), (100_000, 50), (5000, 300), (500, 2000)):
        TABLES[f"{rows:,} x {columns:,}{family}"] = partial(
            tables.synthetic, rows, columns, logistic, seed=21
        )
    TABLES[f"20 categories{family}"] = partial(
        tables.categorical, 10_000, logistic, seed=21, gaps=0.05
    )

# Each method alone on all rows, through `select` and through an estimator.
IN_PYTHON = """
import json, sys, time, fewfit
from fewfit.methods import DEFAULT_RUN
frame = fewfit.read_table(sys.argv[1])
X, y, seconds = frame.drop(columns="y"), frame["y"], {}
estimator = fewfit.FewfitClassifier if y.nunique() == 2 else fewfit.FewfitRegressor
calls = {name: lambda name=name: fewfit.select(frame, "y", name) for name in DEFAULT_RUN}
calls["estimator (forward)"] = lambda: estimator("forward").fit(X, y)
for name in ("exhaustive", "lasso", "isomap"):  # load the kernels
    fewfit.select(frame.iloc[:, -4:].sample(400, random_state=0), "y", name)
for name, call in calls.items():
    began = time.perf_counter()
    try:
        call()
        seconds[name] = time.perf_counter() - began
    except fewfit.FewfitError:
        seconds[name] = None
print(json.dumps(seconds))
"""


@dataclass
class Measured:
    seconds: float
    cpu: float
    megabytes: float
    lines: list[tuple[float, str]]

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def measure(*command, cwd, env=None):
    """Wall and CPU time, the largest process's peak memory, and each line with its time."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = (
        os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "DVC_NO_ANALYTICS": "1"} | (env or {})
    )
    began = time.perf_counter()
    with subprocess.Popen(
        [str(each) for each in command], cwd=cwd, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        lines = [(time.perf_counter() - began, line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Measured(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes, lines)


def write_table(make, path):
    """In another process: a child's peak memory starts from its parent's."""
    if (child := os.fork()) == 0:
        make().round(6).to_csv(path, index=False)
        os._exit(0)
    os.waitpid(child, 0)


def stage_seconds(repro):
    starts = [
        (at, line.split("'")[1]) for at, line in repro.lines if line.startswith("Running stage")
    ]
    ends = [at for at, _ in starts[1:]] + [repro.seconds]
    return {name: end - at for (at, name), end in zip(starts, ends, strict=True)}


def time_table(make, folder):
    run = partial(measure, cwd=folder)
    write_table(make, folder / "table.csv")
    whole = {"fewfit run": run("fewfit", "run", "table.csv", "--target", "y", "--out", "alone")}
    run("fewfit", "init", "project", "--data", "table.csv", "--target", "y")
    whole["dvc repro"] = measure("dvc", "repro", cwd=folder / "project")
    whole["sweep, 2 seeds of forward"] = measure(
        "python", "stages/sweep.py", "-m", "seed=1,2", "run=[forward]", cwd=folder / "project"
    )
    whole["fewfit predict"] = run(
        "fewfit", "predict", "alone/models/recommended.json", "table.csv", "--out", "scores.csv"
    )
    in_python = run("python", "-c", IN_PYTHON, "table.csv")
    methods = json.loads(in_python.lines[-1][1]) | {"peak MB": f"{in_python.megabytes:,.0f}"}
    whole["report"] = f"{(folder / 'alone/report.html').stat().st_size / 1e6:.1f} MB"
    return whole, stage_seconds(whole["dvc repro"]), methods


def print_table(title, rows):
    keys = list(dict.fromkeys(key for row in rows.values() for key in row))
    print(
        f"\n| {title} |",
        " | ".join(key.removeprefix("select@") for key in keys),
        "|\n" + "|---" * (len(keys) + 1) + "|",
    )
    for name, row in rows.items():
        cells = [
            f"{cell:.3g}" if isinstance(cell := row.get(key), float) else str(cell or "skipped")
            for key in keys
        ]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=list(TABLES), help=f"any of: {'; '.join(TABLES)}"
    )
    results = {}
    for name in parser.parse_args().tables:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = time_table(TABLES[name], Path(folder))
        print(name, json.dumps(results[name], default=str), file=sys.stderr)
    for part, title in enumerate(["Whole commands", "DVC stages, seconds", "`select`, seconds"]):
        print_table(title, {name: found[part] for name, found in results.items()})


if __name__ == "__main__":
    main()
