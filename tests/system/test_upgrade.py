"""A project that the released 0.1.0 really made."""

import io
import subprocess
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from processes import edit, fewfit, finished, logged, run, summary
from support import ROOT

from fewfit import load_model
from fewfit.tracking.store import Store

RELEASE = "c073f00"


@pytest.fixture
def released(tmp_path):
    """The environment in which `fewfit` is that release."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs a clone with the project's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    return {"PYTHONPATH": str(tmp_path / "release/src")}


@pytest.mark.install
def test_a_project_of_the_first_release_is_upgraded_whole(released, here):
    import mlflow

    settings = ["run=[forward]", "resampling.folds=2", "data.log=[Population]"]
    run("fewfit", "init", ".", "--study", "us_states", *settings, env=released)
    run("dvc", "repro", env=released)
    table = "data/us_states.csv"
    run("fewfit", "predict", "results/models/forward.json", table, "--out", "old.csv", env=released)
    edit("stages/load.py", "Read the table", "Read our table")
    edit("conf/multirun.yaml", "report: false", "report: true")
    kept = {name: Path(name).read_bytes() for name in ("params.yaml", table, "conf/multirun.yaml")}
    before, states = summary(), pd.read_csv(table)
    expected = pytest.approx(pd.read_csv("old.csv")["prediction"].to_numpy())

    assert "fewfit upgrade" in run("dvc", "repro", fails=True)
    assert "fewfit upgrade" in run("python", "stages/sweep.py", "-m", "seed=1", fails=True)
    assert summary() == before
    assert load_model("results/models/forward.json").predict(states) == expected

    printed = fewfit("upgrade")
    assert "You had edited stages/load.py" in printed
    assert [path.name for path in Path().glob("**/*.bak")] == ["load.1.py.bak"]
    assert "Read our table" in Path("stages/load.1.py.bak").read_text(encoding="utf-8")
    assert "up to date" in fewfit("upgrade")
    run("dvc", "repro")
    assert {name: Path(name).read_bytes() for name in kept} == kept
    assert summary()["methods"]["forward"]["terms"] == before["methods"]["forward"]["terms"]
    assert logged() == finished("forward", "forward")
    with Store().opened() as client:
        for each in client.search_runs(["1"]):
            model = mlflow.pyfunc.load_model(client.download_artifacts(each.info.run_id, "model"))
            assert model.predict(states)["prediction"].to_numpy() == expected


def test_upgrade_touches_only_fewfits_projects(here):
    Path("dvc.yaml").write_text("stages: {}\n")
    assert "no fewfit project here" in fewfit("upgrade", fails=True)
    assert Path("dvc.yaml").read_text() == "stages: {}\n"
