"""Real processes that are killed, starved of disk or moved."""

import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

from processes import LOAN, fewfit, finished, logged, run, started, stop, summary, wait_until
from support import ROOT

from fewfit.tracking.store import Store

QUICK = ["run=[forward,lasso]", "resampling.folds=2"]


def runs_so_far():
    try:
        return logged() if Path("mlflow.db").exists() else []
    except sqlite3.OperationalError:
        return []


def test_every_stage_survives_being_cut_off(here):
    fewfit("init", ".", "--study", "personal_loan", *QUICK)
    for index, stage in enumerate(
        ["check", "load", "split", "select@lasso", "evaluate", "cutoff", "report"]
    ):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with started("dvc", "repro", env={"PYTHONUNBUFFERED": "1"}, **options) as process:
            assert any(line.startswith(f"Running stage '{stage}'") for line in process.stdout)
            time.sleep(0.1)
            stop(process, signal.SIGINT if index % 2 else signal.SIGKILL)
        assert process.returncode != 0
    # While the store is being built, and again while a run is half logged.
    for moment in (Path(".fewfit/new.db").exists, runs_so_far):
        with started("dvc", "repro") as process:
            wait_until(moment)
            stop(process, signal.SIGKILL)
    assert logged() != finished("forward", "lasso")
    run("dvc", "repro")
    assert logged() == finished("forward", "lasso")
    fewfit(
        "run",
        *LOAN,
        *QUICK,
        "split.kind=head",
        "split.train=1500",
        "tracking.enabled=false",
        "--out",
        "whole",
    )
    assert summary()["methods"] == summary("whole")["methods"]


def limit_files_to(size):
    """Writes past this size fail, as they do on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_keeps_earlier_results_and_loses_no_run(here):
    states = [ROOT / "data/us_states.csv", "--target", "Life Exp"]
    fewfit("run", *states, *QUICK, "tracking.enabled=false")
    before = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}
    printed = run(
        "fewfit", "run", *states, *QUICK, "seed=5", fails=True, preexec_fn=limit_files_to(20_000)
    )
    assert "Error: [Errno 27] File too large" in printed
    assert {
        path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()
    } == before

    # Room for the results, but not for the store.
    printed = run(
        "fewfit",
        "run",
        *states,
        *QUICK,
        "seed=5",
        preexec_fn=limit_files_to(max(map(len, before.values())) + 30_000),
    )
    assert "MLflow: not logged" in printed
    assert "4 new runs" in fewfit("run", *states, *QUICK, "seed=6")
    assert logged() == finished(*["forward", "lasso"] * 2)


def test_a_moved_folder_keeps_its_artifacts(here, monkeypatch):
    Path("mlflow.db-backup").write_text("mine")
    run("fewfit", "run", *LOAN, *QUICK)
    assert Path("mlflow.db-backup").exists()
    with Store().opened() as client:
        foreign = client.create_experiment("not fewfit's", "file:///elsewhere/mlartifacts")
    moved = Path(shutil.move(here, here.with_name("moved")))
    monkeypatch.chdir(moved)
    assert "2 new runs" in fewfit("run", *LOAN, *QUICK, "seed=5")
    assert not here.exists()
    with Store().opened() as client:
        assert client.get_experiment(foreign).artifact_location == "file:///elsewhere/mlartifacts"
        runs = client.search_runs(["1"])
        assert len(runs) == 4
        assert all(
            "report.html" in {each.path for each in client.list_artifacts(one.info.run_id)}
            for one in runs
        )
