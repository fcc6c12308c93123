"""Whole workflows against R's, growth with the rows, and the cold start. Needs Linux or macOS."""

import argparse
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import tables
from interfaces import measure, write_table

HERE = Path(__file__).parent.resolve()
LOAN_STUDY = ["--target", "Personal Loan", "--exclude", "ID", "--exclude", "ZIP Code",
              "split.kind=head", "split.train=1500", "methods.ga.fitness=f1"]  # fmt: skip
FORWARD = """
import json, sys, time, tracemalloc, fewfit, tables
fewfit.select(tables.synthetic(500, 9), "y", "forward")
frame, seconds = tables.synthetic(int(sys.argv[1]), 50), []
for _ in range(3):
    began = time.perf_counter()
    fewfit.select(frame, "y", "forward")
    seconds.append(time.perf_counter() - began)
tracemalloc.start()
fewfit.select(frame, "y", "forward")
print(json.dumps([min(seconds), 1 + tracemalloc.get_traced_memory()[1] / (len(frame) * 50 * 8)]))
"""
EVERY_KERNEL = """
import fewfit, tables
for method in ("forward", "exhaustive", "lasso", "additive", "isomap"):
    fewfit.select(tables.loan(), "y", method)
"""


def report(what, ours, theirs, target, unit="s"):
    if theirs is None:
        print(f"| {what} | {ours:.3g} {unit} | R is not installed | | {target} |", flush=True)
    else:
        print(
            f"| {what} | {ours:.3g} {unit} | {theirs:.3g} {unit} | {ours / theirs:.2f} | {target} |",
            flush=True,
        )


def in_r(workflow, table, figure):
    """One BLAS thread: R's other threads would add CPU time without saving any."""
    if not shutil.which("Rscript"):
        return None
    command = ["Rscript", HERE / "workflows.R", workflow, table]
    return getattr(
        measure(*command, cwd=table.parent, env={"OPENBLAS_NUM_THREADS": "1", "TZ": "UTC"}), figure
    )


def loan(folder):
    write_table(tables.loan, folder / "loan.csv")
    tutorial, ga = (
        in_r("tutorial", folder / "loan.csv", "cpu"),
        in_r("ga", folder / "loan.csv", "seconds"),
    )
    run = measure(
        "fewfit", "run", tables.DATA.resolve() / "personal_loan.csv", *LOAN_STUDY, cwd=folder
    )
    report(
        "CPU time of `fewfit run` on the loan study, against the tutorial's workflow in R",
        run.cpu,
        tutorial,
        0.5,
    )
    for name in ("project", "sweeping"):
        measure("fewfit", "init", name, "--study", "personal_loan", cwd=folder)
    full, idle = (measure("dvc", "repro", cwd=folder / "project") for _ in range(2))
    report("CPU time of a full `dvc repro`, against the same", full.cpu, tutorial, 1)
    report("`dvc repro` with nothing to do, against a full one", idle.seconds, full.seconds, 0.1)
    sweep = measure("python", "stages/sweep.py", "-m", "sweep=popsize", cwd=folder / "sweeping")
    report(
        "A logged sweep of 20 seeds x 3 populations, against two runs of R's GA",
        sweep.seconds,
        ga and 2 * ga,
        1,
    )


def large(folder):
    runs = []
    for rows in (10_000, 100_000):
        write_table(partial(tables.synthetic, rows, 50, seed=21), folder / "table.csv")
        runs.append(measure("fewfit", "run", "table.csv", "--target", "y", cwd=folder).seconds)
    backward = in_r("backward", folder / "table.csv", "seconds")
    report("The default study on 100,000 x 50, against one backward `step`", runs[1], backward, 0.5)
    report("That study, against the same on 10,000 rows", runs[1], runs[0], 12)


def million(folder):
    small, big = (
        json.loads(measure("python", "-c", FORWARD, rows, cwd=HERE).lines[-1][1])
        for rows in (10**5, 10**6)
    )
    report("Forward selection on 1,000,000 x 50, against 100,000 x 50", big[0], small[0], 10)
    report("Its peak of arrays, the caller's frame included, against X", 400 * big[1], 400, 4, "MB")
    runs = []
    for rows in (10**5, 10**6):
        write_table(partial(tables.synthetic, rows, 50, seed=21), folder / "table.csv")
        runs.append(
            measure(
                "fewfit", "run", "table.csv", "--target", "y", "run=[forward,lasso]", cwd=folder
            )
        )
    report(
        "A study with `run=[forward,lasso]` on 1,000,000 x 50, against 100,000 x 50",
        runs[1].seconds,
        runs[0].seconds,
        12,
    )
    report("Its peak memory, against the limit", runs[1].megabytes / 1000, 4, 1, "GB")
    report(
        "Its report, against the limit",
        (folder / "results/report.html").stat().st_size / 1e6,
        5,
        1,
        "MB",
    )
    reading = measure("python", "-c", "import fewfit; fewfit.read_table('table.csv')", cwd=folder)
    scoring = measure(
        "fewfit",
        "predict",
        "results/models/recommended.json",
        "table.csv",
        "--out",
        "scores.csv",
        cwd=folder,
    )
    report(
        "`fewfit predict` on those rows, against reading them",
        scoring.seconds,
        reading.seconds,
        "little over 1",
    )


def at_work(folder):
    write_table(partial(tables.synthetic, 10**4, 20, seed=21), folder / "train.csv")
    write_table(partial(tables.synthetic, 10**6, 20, seed=21), folder / "table.csv")
    measure("fewfit", "run", "train.csv", "--target", "y", "run=[additive,scorecard]", cwd=folder)
    reading = measure("python", "-c", "import fewfit; fewfit.read_table('table.csv')", cwd=folder)
    for method in ("additive", "scorecard"):
        for command, *options in (
            ("predict", "--explain", "--out", f"{method}.csv"),
            ("validate", "--out", method),
        ):
            took = measure(
                "fewfit",
                command,
                f"results/models/{method}.json",
                "table.csv",
                *options,
                cwd=folder,
            )
            report(
                f"`{command}` by {method} on 1,000,000 x 20, against reading them",
                took.seconds,
                reading.seconds,
                2,
            )


def cold(folder):
    first, second = (
        measure("python", "-c", EVERY_KERNEL, cwd=HERE, env={"NUMBA_CACHE_DIR": str(folder)})
        for _ in range(2)
    )
    report(
        "A first process that compiles every kernel, against the next one",
        first.seconds,
        second.seconds,
        "under 15 s",
    )


def main():
    parts = {part.__name__: part for part in (cold, loan, large, million, at_work)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of: {', '.join(parts)}")
    names = parser.parse_args().parts
    measure("python", "-c", EVERY_KERNEL, cwd=HERE)
    print("| Measure | fewfit | Against | Ratio | Target: at most |\n|---|---|---|---|---|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
