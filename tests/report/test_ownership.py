"""Users' files: never replaced, never mixed with results, and never committed for them."""

import errno
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from processes import edit, fewfit, run, started, summary
from support import ROOT

from fewfit.report.ownership import MANIFEST

TABLE = ROOT / "data/us_states.csv"
QUICK = ["resampling.folds=2", "tracking.enabled=false", "run=[forward]"]
RUN = ["run", TABLE, "--target", "Life Exp", *QUICK]

pytestmark = pytest.mark.usefixtures("here")


def contents(folder="results"):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.name[0] != "."}


@pytest.mark.parametrize(
    "name", ["models/ridge.json", "tables/ridge/path.csv", "tables/comparison.csv"]
)
def test_a_file_that_the_user_wrote_or_edited_is_not_replaced(name):
    fewfit(*RUN)
    Path("results", name).parent.mkdir(exist_ok=True)
    Path("results", name).write_text("mine")
    before = contents()
    assert f"holds {name}, which fewfit did not write" in fewfit(*RUN, "run=[ridge]", fails=True)
    assert contents() == before


@pytest.mark.parametrize("name", ["models/recommended.json", "plots/roc.csv"])
def test_a_file_in_the_way_is_named_before_the_study_is_run(name, monkeypatch):
    Path("results", name).parent.mkdir(parents=True)
    Path("results", name).write_text("mine")
    monkeypatch.setattr("fewfit.study.whole.run_study", None)
    assert f"holds {name}, which fewfit did not write" in fewfit(*RUN, fails=True)


def test_a_folder_of_format_1_is_replaced_whole():
    fewfit(*RUN, "run=[ridge]")
    manifest = Path("results", MANIFEST)
    manifest.write_text(json.dumps(sorted(json.loads(manifest.read_text()))))
    fewfit(*RUN)
    fewfit(*RUN, "--out", "fresh")
    assert contents() == contents("fresh")


@pytest.mark.parametrize("locked", ["comparison.csv", "report.html"])
def test_a_locked_file_leaves_the_earlier_study_whole(locked, monkeypatch):
    fewfit(*RUN)
    before, replace = contents(), Path.replace

    def as_on_windows(source, target):
        """There, an open file can be neither moved nor replaced."""
        for path in (source, Path(target)):
            if path.name == locked and ".fewfit-" not in str(path):
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert f"{locked}: Permission denied. Close it" in fewfit(*RUN, "run=[lasso]", fails=True)
    assert contents() == before


def test_a_fault_in_the_report_does_not_cost_the_models(monkeypatch):
    fewfit(*RUN, "run=[lasso]", "--out", "sound")
    fewfit(*RUN)
    monkeypatch.setattr("fewfit.report.answers.how_good", lambda summary: 1 / 0)
    with pytest.raises(ZeroDivisionError, match="The models and tables are in results"):
        fewfit(*RUN, "run=[lasso]")
    Path("sound/report.html").unlink()
    assert contents() == contents("sound")


def test_the_report_is_the_same_from_cached_templates_and_without_a_cache():
    Path("file").touch()
    for out, cache in (("cold", "cache"), ("warm", "cache"), ("none", "file")):
        run("fewfit", *RUN, "--out", out, env={"XDG_CACHE_HOME": str(Path(cache).absolute())})
    assert contents("cold") == contents("warm") == contents("none")


def test_two_runs_into_one_folder_leave_one_whole_study():
    choices = ["run=[forward,full]", "run=[lasso,ridge]"]
    quiet = {"stdout": subprocess.DEVNULL}
    with (
        started("fewfit", *RUN, choices[0], **quiet) as one,
        started("fewfit", *RUN, choices[1], **quiet) as other,
    ):
        assert one.wait(200) == other.wait(200) == 0
    fewfit(*RUN, choices["lasso" in summary()["methods"]], "--out", "alone")
    assert contents() == contents("alone")


def test_dvc_is_not_allowed_to_delete_a_users_results():
    mine = Path("results/tables/mine.csv")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "DVC would delete" in fewfit("init", ".", "--study", "us_states", *QUICK, fails=True)
    assert not Path("dvc.yaml").exists()
    mine.rename("mine.csv")
    fewfit("init", ".", "--study", "us_states", *QUICK)
    fewfit(*RUN)
    Path("mine.csv").rename(mine)
    assert "holds tables/mine.csv, which fewfit did not" in run("dvc", "repro", fails=True)
    assert mine.read_text() == "mine"


def test_tables_stay_out_of_an_existing_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("git", "init", "--quiet")
    fewfit("init", ".", "--data", TABLE, "--target", "Life Exp", *QUICK)
    run("git", "add", "--all")
    run("git", "commit", "--message", "Start")
    shutil.copy(TABLE, "new [2].csv")
    edit("params.yaml", "data/us_states.csv", "new [2].csv")
    assert "to .gitignore, to keep its rows out of git" in run("dvc", "exp", "run")
    run("git", "add", "--all")
    ever = run("git", "log", "--all", "--name-only", "--format=") + run("git", "ls-files")
    assert "data/us_states.csv.dvc" in ever.splitlines()
    assert [name for name in ever.splitlines() if name.endswith(".csv")] == []
