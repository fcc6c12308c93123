"""Real processes that are killed, starved of disk or moved."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from processes import LOAN, fewfit, finished, logged, run, started, summary, wait_until
from support import ROOT

from fewfit.tracking.store import Store

QUICK = ["run=[forward,lasso]", "resampling.folds=2"]


def cut_off(*command, **tear):
    path = os.pathsep.join(str(ROOT / name) for name in ("tests/tear", "src"))
    with started(*command, env={"PYTHONPATH": path, **tear}) as process:
        assert process.wait(200) != 0


def cut_off_while_writing(*command, within, by="kill"):
    """Run a command whose process `within` dies in mid-write. No result may be left torn."""
    before = torn_files()
    cut_off(*command, TEAR=within, TEAR_BY=by)
    new = torn_files() - before
    assert len(new) == 1 or by == "Ctrl-C"  # which leaves time to tidy up
    assert all(path.name.endswith(".partial") for path in new)


def torn_files():
    return {
        path for path in Path().rglob("*") if "results" in str(path) and path.stat().st_size == 7
    }


def test_every_stage_survives_being_cut_off(here):
    fewfit("init", ".", "--study", "personal_loan", *QUICK)
    scripts = [
        "check.py",
        "load.py",
        "split.py",
        "method=lasso",
        "evaluate.py",
        "cutoff.py",
        "report.py",
    ]
    for script in scripts:
        by = "Ctrl-C" if script in ("split.py", "cutoff.py") else "kill"
        cut_off_while_writing("dvc", "repro", within=script, by=by)
    # While the store is being built, and again while a run is half logged.
    cut_off("dvc", "repro", TEAR="track.py", TEAR_IN="new.db")
    assert not Path("mlflow.db").exists()
    cut_off("dvc", "repro", TEAR="track.py", TEAR_IN="mlartifacts")
    assert "RUNNING" in dict(logged()).values()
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


def test_a_run_killed_while_writing_keeps_the_earlier_results(here):
    command = [
        "run",
        ROOT / "data/us_states.csv",
        "--target",
        "Life Exp",
        *QUICK,
        "tracking.enabled=false",
    ]
    fewfit(*command)
    before = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}
    cut_off_while_writing("fewfit", *command, "seed=5", within="seed=5")
    assert {path: path.read_bytes() for path in before} == before
    fewfit(*command, "seed=5")
    assert summary()["config"]["seed"] == 5
    assert not torn_files()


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
        (best,) = client.search_runs(["1"], "tags.recommended = 'true'")
        client.create_registered_model("loan")
        client.create_model_version("loan", f"{best.info.artifact_uri}/model", best.info.run_id)
    moved = Path(shutil.move(here, here.with_name("moved")))
    monkeypatch.chdir(moved)
    assert "2 new runs" in fewfit("run", *LOAN, *QUICK, "seed=5")
    assert not here.exists()
    with Store().opened() as client:
        assert client.get_experiment(foreign).artifact_location == "file:///elsewhere/mlartifacts"
        registered = client.get_model_version_download_uri("loan", 1)
        assert registered == (moved / "mlartifacts" / best.info.run_id / "artifacts/model").as_uri()
        runs = client.search_runs(["1"])
        assert len(runs) == 4
        assert all(
            "report.html" in {each.path for each in client.list_artifacts(one.info.run_id)}
            for one in runs
        )


def workers_of(study):
    return [
        each
        for each in psutil.Process(study.pid).children()
        if "LokyProcess" in str(each.cmdline())
    ]


@pytest.mark.parametrize("victim", ["study", "worker"])
def test_a_killed_study_or_worker_leaves_nothing_running(victim, here):
    settings = [
        "split.kind=none",
        "resampling.repeats=20",
        "compute.workers=2",
        "tracking.enabled=false",
    ]
    table = [ROOT / "data/spambase.csv", "--target", "Spam"]
    with started("fewfit", "run", *table, *settings, stderr=subprocess.PIPE, text=True) as study:
        wait_until(lambda: len(workers_of(study)) == 2)
        workers = workers_of(study)
        wait_until(lambda: workers[0].cpu_times().user > 1)
        (study if victim == "study" else workers[0]).kill()
        _, printed = study.communicate(timeout=60)  # it returns once no worker holds the pipe
    assert victim == "study" or ("compute.workers=1" in printed and "Traceback" not in printed)
