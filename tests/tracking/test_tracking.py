"""What reaches MLflow, and what happens when it says no."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from processes import edit, fewfit, finished, logged, run, summary
from support import ROOT

from fewfit.tracking import store
from fewfit.tracking.store import Store

STATES = ["run", ROOT / "data/us_states.csv", "--target", "Life Exp", "split.kind=none"]
QUICK = [*STATES, "resampling.folds=2", "run=[forward]"]

pytestmark = pytest.mark.usefixtures("here")


def logged_files(*patterns):
    return [path for each in patterns for path in Path("mlartifacts").rglob(each)]


@pytest.mark.parametrize("asked", [False, True])
def test_single_rows_are_logged_only_when_asked(asked):
    fewfit(*QUICK, "run=[full,isomap]", *["tracking.row_level=true"] * asked)
    assert logged() == finished("full", "isomap")
    for name in ("influence.csv", "residuals.csv", "embedding.csv", "isomap.json"):
        assert bool(logged_files(name)) == asked, name
    texts = "".join(path.read_text("utf-8") for path in logged_files("*.csv", "*.json", "*.html"))
    for sign in (">AK<", "The embedding of", "The rows that move the model most"):
        assert sign in Path("results/report.html").read_text("utf-8")
        assert (sign in texts) == asked, sign
    assert "How much each variable overlaps" in texts


def test_a_wild_outcome_is_named_in_the_report_but_not_in_the_store():
    table = Path("states.csv")
    table.write_text((ROOT / "data/us_states.csv").read_text().replace("69.05", "7654.25"))
    fewfit("run", table, *QUICK[2:])
    texts = "".join(path.read_text("utf-8") for path in logged_files("*.csv", "*.json", "*.html"))
    assert "7654.25" in Path("results/report.html").read_text("utf-8")
    assert "7654.25" not in texts
    assert texts.count("has values far from all its others") >= 2


def test_only_the_latest_choice_is_recommended():
    fewfit(*QUICK, "seed=1")
    fewfit(*QUICK, "seed=2")
    fewfit(*QUICK, "seed=3")
    fewfit(*QUICK, "seed=2")
    with Store().opened() as client:
        tags = {
            r.data.params["seed"]: r.data.tags["recommended"] for r in client.search_runs(["1"])
        }
    assert tags == {"1": "earlier", "2": "true", "3": "earlier"}


def test_a_refused_study_blocks_no_other(monkeypatch):
    refused = f"tracking.experiment={'x' * 600}"
    printed = fewfit(*QUICK, refused)
    assert "not logged, for the reason above" in printed
    # The same study again, this time left waiting by a store that cannot be opened.
    with monkeypatch.context() as broken:
        broken.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{ROOT / 'README.md' / 'store.db'}")
        assert "the next run tries again" in fewfit(*QUICK, refused)
    printed = fewfit(*QUICK)
    assert "1 new run" in printed
    assert "an earlier study, which is now kept in" in printed
    assert "Warning: could not log" not in fewfit(*QUICK, "seed=2")


def test_a_deleted_experiment_stays_deleted():
    fewfit(*QUICK)
    with Store().opened() as client:
        client.delete_experiment("1")
    assert "mlflow experiments restore --experiment-id 1" in fewfit(*QUICK, "seed=2")
    with Store().opened() as client:
        assert client.get_experiment("1").lifecycle_stage == "deleted"
    assert "1 new run" in fewfit(*QUICK, "tracking.experiment=another")


def test_an_old_schema_names_the_remedy_and_a_checked_one_is_current():
    fewfit(*QUICK)
    with closing(sqlite3.connect("mlflow.db")) as connection, connection:
        (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        connection.execute("UPDATE alembic_version SET version_num = '4465047574b1'")
    assert revision in store.PATH_COLUMNS
    printed = run("fewfit", *QUICK, "seed=2")
    assert "mlflow db upgrade sqlite:///mlflow.db" in printed
    assert "the next run tries again" in printed


def test_stages_act_on_validated_settings():
    fewfit("init", ".", "--study", "us_states", "run=[forward]")
    fewfit(*QUICK, "tracking.enabled=false")
    edit("params.yaml", "enabled: true", "enabled: no")
    assert summary()["recommendation"]["text"] in run("python", "stages/track.py")
    assert not Path("mlflow.db").exists()


def test_the_track_stage_loads_no_numpy_when_all_is_logged():
    fewfit("init", ".", "--study", "us_states", "run=[forward]")
    fewfit(*QUICK)
    printed = run("python", "-X", "importtime", "stages/track.py")
    assert "already logged" in printed and "numpy" not in printed
