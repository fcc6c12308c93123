"""The pipeline under the real DVC, in a copy of the checkout."""

import json
import os
import shutil
from pathlib import Path

import pytest
from processes import LOAN, edit, fewfit, finished, logged, run, stages_run, summary, wait_until
from support import ROOT

from fewfit.methods import DEFAULT_RUN
from fewfit.pipeline.params import read_params

AFTER = ["evaluate", "cutoff", "report", "track"]
EVERY_METHOD = f"run: [{', '.join(DEFAULT_RUN)}]"


@pytest.fixture
def checkout(here, monkeypatch):
    """Its stages import its own copy of the source, which the tests may edit."""
    for name in ("src", "stages", "conf", "data"):
        shutil.copytree(ROOT / name, name)
    Path(".dvc").mkdir()
    for name in (
        "dvc.yaml",
        "params.yaml",
        ".dvcignore",
        ".gitignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        shutil.copy(ROOT / name, name)
    monkeypatch.setenv("PYTHONPATH", str(here / "src"), prepend=os.pathsep)
    run("git", "init", "--quiet")


def commit():
    run("git", "add", ".")
    run("git", "commit", "--quiet", "--message", "A study")


def test_the_loan_study_and_what_each_edit_reruns(checkout):
    printed = run("dvc", "repro")
    assert "The best plain equation is forward, with 7 variables" in printed
    assert "report.html" in printed
    assert logged() == finished(*DEFAULT_RUN)
    found = summary()
    assert [found["methods"]["stepwise"]["test"][key] for key in ("tn", "fp", "fn", "tp")] == [
        881,
        15,
        37,
        67,
    ]
    assert found["methods"]["stepwise"]["score"] == pytest.approx(420.2715, abs=1e-4)
    settings = [
        "split.kind=head",
        "split.train=1500",
        "methods.ga.fitness=f1",
        "tracking.enabled=false",
    ]
    fewfit("run", *LOAN, *settings, "--out", "alone")
    assert summary("alone")["methods"] == found["methods"]
    assert "recommended.cv_auc" in run("dvc", "metrics", "show")
    run("dvc", "plots", "show")
    assert "ROC curve" in Path("dvc_plots/index.html").read_text(encoding="utf-8")

    Path("mlflow.db").unlink()
    assert stages_run(run("dvc", "repro")) == ["check", "track"]
    assert logged() == finished(*DEFAULT_RUN)

    commit()
    edit("params.yaml", "popsize: 50", "popsize: 20")
    edit("src/fewfit/methods/pca.py", "max(2, ", "max(10, ")
    assert "methods.ga.popsize" in run("dvc", "params", "diff")
    assert stages_run(run("dvc", "repro")) == ["check", "select@ga", "select@pca", *AFTER]
    assert summary()["methods"]["pca"]["details"]["components"] == 10
    assert logged() == finished(*DEFAULT_RUN, "ga", "pca")


def test_editing_the_data_or_the_engine_leaves_nothing_stale(checkout):
    edit("params.yaml", EVERY_METHOD, "run: [forward]")
    run("dvc", "repro")
    scores = [summary()["methods"]["forward"]["score"]]
    for change in (
        ("data/personal_loan.csv", "1,25,1,49,", "1,25,1,249,"),
        ("src/fewfit/engine/scorer.py", '"bic" else 2.0', '"bic" else 3.0'),
    ):
        edit(*change)
        run("dvc", "repro")
        scores.append(summary()["methods"]["forward"]["score"])
    assert scores[0] < scores[1] < scores[2]

    edit("params.yaml", "folds: 10", "flods: 10")
    assert "Did you mean 'folds'" in run("dvc", "repro", fails=True)
    assert summary()["methods"]["forward"]["score"] == scores[2]


def test_experiments_in_a_project_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # DVC cannot run --temp or --queue under a path that is not ASCII
    fewfit("init", ".", "--study", "us_states", "run=[exhaustive]", "resampling.kind=none")
    run("dvc", "exp", "run", "--temp", "-n", "logs", "-S", "data.log=[Population,Illiteracy,Area]")
    run(
        "dvc",
        "exp",
        "run",
        "--queue",
        "-n",
        "both",
        "-S",
        "data.log=[Population,Illiteracy,Area]",
        "-S",
        "data.drop_rows=[AK]",
    )
    try:
        run("dvc", "queue", "start")
        wait_until(
            lambda: "Success" in (status := run("dvc", "queue", "status")) or "Failed" in status
        )
    finally:
        run("dvc", "queue", "stop")
    assert read_params()["data"]["log"] == []
    run("dvc", "exp", "run", "-S", "data.drop_rows=[AK]")
    assert summary()["rows"]["train"] == 49
    run("dvc", "plots", "show")
    assert logged() == finished(*["exhaustive"] * 3)
    shown = json.loads(run("dvc", "metrics", "diff", "logs", "both", "--json"))
    assert shown["results/metrics.json"]["recommended.train_bic"]["diff"] != 0
