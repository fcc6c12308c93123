"""`fewfit run`, `predict`, `init` and `use`, and what they leave on disk and in MLflow."""

import os
import pty
import re
import shutil
import sys
import termios
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from processes import LOAN, edit, fewfit, finished, logged, run, started, summary
from support import ROOT, reference, study, synthetic

from fewfit import load_model
from fewfit.engine.families import LOGISTIC
from fewfit.engine.metrics import classify
from fewfit.methods import DEFAULT_RUN
from fewfit.pipeline.params import read_params
from fewfit.tracking.store import Store, sqlite_uri

NO_LOG = "tracking.enabled=false"


def test_every_saved_model_gives_the_reported_predictions(here):
    printed = fewfit(
        "run", *LOAN, "split.kind=head", "split.train=1500", "resampling.folds=3", NO_LOG
    )
    assert "Left out 'ID'" in printed
    found, test = summary(), pd.read_csv(LOAN[0])[1500:]
    tutorial = reference("seed_tables")["loan_tutorial"]["test"]
    for name, key in {
        "full": "full",
        "forward": "forward",
        "stepwise": "both_from_full",
        "pca": "pca_stepwise",
    }.items():
        assert {
            each: found["methods"][name]["test"][each] for each in tutorial[key]
        } == pytest.approx(tutorial[key], abs=1e-6)
    test.drop(columns="Personal Loan").to_csv("new.csv", index=False)
    y = test["Personal Loan"].to_numpy(float)
    for name in [*DEFAULT_RUN, "recommended"]:
        fewfit("predict", f"results/models/{name}.json", "new.csv", "--out", "scores.csv")
        scores = pd.read_csv("scores.csv")
        reported = found["methods"].get(name) or found["methods"][found["recommended"]]
        assert scores["ID"].tolist() == test["ID"].tolist()
        assert LOGISTIC.measure(y, scores["probability"].to_numpy()) == pytest.approx(
            reported["test"], rel=1e-12
        )
        assert classify(y, scores["decision"].to_numpy()).items() <= reported["at_cutoff"].items()


def test_mlflow_gets_each_result_once_and_its_model_scores_raw_rows(here, monkeypatch):
    command = ["run", ROOT / "data/german_credit.csv", "--target", "good_bad", "--positive", "good",
               "--categorical", "purpose", "run=[forward,ga]", "resampling.folds=2"]  # fmt: skip
    assert "2 new runs" in fewfit(*command)
    assert "already logged" in fewfit(*command)
    assert "1 new run)" in fewfit(*command, "methods.ga.popsize=10")
    assert "already logged" in fewfit(*command)
    assert logged() == finished("forward", "ga", "ga")

    import mlflow.pyfunc

    found = summary()
    with Store().opened() as client:
        (logged_run,) = client.search_runs(["1"], "params.method = 'forward'")
        data, method = logged_run.data, found["methods"]["forward"]
        assert (data.params["criterion"], data.params["data_hash"]) == ("aic", found["data_hash"])
        assert data.tags["terms"] == ", ".join(method["terms"])
        assert data.metrics["cv_auc"] == method["resampled"]["auc"]
        coefficients = pd.read_csv("results/tables/forward/coefficients.csv", index_col="name")
        assert data.metrics["coef_checking"] == pytest.approx(coefficients["estimate"]["checking"])
        history = client.get_metric_history(logged_run.info.run_id, "search_criterion")
        assert sorted(point.step for point in history) == list(range(len(method["terms"]) + 1))
        assert {"forward.json", "report.html", "tables"} <= {
            each.path for each in client.list_artifacts(logged_run.info.run_id)
        }
        (best,) = client.search_runs(["1"], "tags.recommended = 'true'")
    monkeypatch.setattr(sys, "path", sys.path.copy())  # loading adds the model's code folder
    monkeypatch.setenv("MLFLOW_TRACKING_URI", sqlite_uri(here / "mlflow.db"))
    model, raw = (
        mlflow.pyfunc.load_model(f"runs:/{best.info.run_id}/model"),
        study("german_credit").frame,
    )
    own = load_model("results/models/recommended.json")
    assert model.metadata.get_input_schema().input_names() == own.terms
    assert model.predict(raw)["probability"].tolist() == own.predict(raw).tolist()
    assert "already logged" in fewfit(*command)
    assert {path.name for path in here.parent.iterdir()} == {here.name}


def test_the_intercept_alone_goes_through_report_tracking_and_scoring(here):
    synthetic(0).assign(y=np.random.default_rng(3).integers(2, size=160)).to_csv(
        "noise.csv", index=False
    )
    printed = fewfit(
        "run",
        "noise.csv",
        "--target",
        "y",
        "run=[forward,pca]",
        "methods.forward.penalty=99",
        "methods.pca.penalty=99",
    )
    assert "Nothing was found" in printed
    assert logged() == finished("forward", "pca")
    assert "It keeps no variable" in Path("results/report.html").read_text(encoding="utf-8")
    fewfit("predict", "results/models/recommended.json", "noise.csv", "--out", "scores.parquet")
    assert (
        pd.read_parquet("scores.parquet")["probability"].tolist()
        == [pytest.approx(0.5, abs=0.1)] * 160
    )


def test_a_refusal_leaves_earlier_results_and_other_files_alone(here):
    fewfit("run", *LOAN, "run=[full,lasso]", NO_LOG)
    Path("results/models/mine.json").write_text("{}")
    before = Path("results/summary.json").read_bytes()
    printed = run("fewfit", "run", LOAN[0], "--target", "Personal Lone", fails=True)
    assert printed.startswith(
        "Error: data.target: the table has no column 'Personal Lone'. Did you mean"
    )
    assert Path("results/summary.json").read_bytes() == before
    fewfit("run", *LOAN, "run=[full]", NO_LOG)
    assert {path.stem for path in Path("results/models").iterdir()} == {
        "full",
        "recommended",
        "mine",
    }

    Path("report.html").write_text("my own")
    assert "fewfit did not write" in fewfit("run", *LOAN, "--out", ".", fails=True)
    shutil.copy(LOAN[0], "new.csv")
    assert "would be overwritten" in fewfit(
        "predict", "results/models/full.json", "new.csv", "--out", "new.csv", fails=True
    )


def test_init_describes_the_table_and_use_keeps_edits(here, monkeypatch):
    frame = synthetic(0, "categorical").rename(columns={"x1": "지역: 시, 도"})
    frame.assign(y=np.where(frame["y"], "yes", "no"), id=range(160)).to_csv(
        "내 표.csv", index=False, encoding="cp949"
    )
    fewfit("init", "project", "--data", "내 표.csv", "--target", "Y")
    assert "already holds" in fewfit("init", "project", "--study", "us_states", fails=True)
    monkeypatch.chdir("project")
    data = read_params()["data"]
    assert [data[key] for key in ("path", "target", "positive", "categorical", "id")] == [
        "data/내 표.csv", "y", "yes", ["지역: 시, 도", "x4"], "id",
    ]  # fmt: skip
    assert run("git", "status", "--porcelain") == ""
    assert "내 표.csv\0" not in run("git", "ls-files", "-z")

    mine = Path("params.yaml").read_bytes()
    assert "params.1.yaml.bak" in fewfit("use", "us_states")
    assert Path("params.1.yaml.bak").read_bytes() == mine
    assert Path("data/us_states.csv").exists()
    assert ".bak" not in fewfit("use", "german_credit")
    edit("params.yaml", "seed: 123", "seed: ${other}")
    assert "DVC cannot track" in run("python", "stages/check.py", fails=True)
    assert "params.2.yaml.bak" in fewfit("use", "us_states")


def test_a_terminal_shows_progress_by_fit(here):
    terminal, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 100))
    settings = [
        "run=[full,forward]",
        "resampling.folds=3",
        "tracking.enabled=false",
        "compute.workers=1",
    ]
    with started(
        "fewfit", "run", *LOAN, *settings, env={"TQDM_MININTERVAL": "0"}, stderr=inner
    ) as process:
        assert process.wait(200) == 0
    shown = re.findall(r"(\w+):[^\r]* (\d)/8 ", os.read(terminal, 100_000).decode())
    assert set(zip(["full", "forward"] * 4, "12345678", strict=True)) <= set(shown)


def test_importing_and_help_stay_light():
    code = (
        "import sys, fewfit, fewfit.cli; fewfit.cli.main(['--help'], standalone_mode=False);"
        "print({'mlflow', 'sklearn', 'numba', 'matplotlib', 'pandas'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", code).endswith("set()\n")


def test_reading_the_settings_stays_light():
    code = (
        "import sys, fewfit.pipeline.app, fewfit.methods as m; [m.options_for(n, {}) for n in m.DEFAULT_RUN];"
        "print({'scipy', 'numba', 'pandas'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", code) == "set()\n"


def test_a_run_opens_no_connection(here):
    code = (
        "import sys, fewfit.cli\n"
        "def watch(event, details):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        print('NETWORK', details[1:]); raise OSError('no network in this test')\n"
        "sys.addaudithook(watch); fewfit.cli.main()"
    )
    printed = run(sys.executable, "-c", code, "run", *LOAN, "run=[forward]")
    assert "1 new run" in printed
    assert "NETWORK" not in printed


def test_kernels_compile_where_nothing_can_be_written(here):
    """Files stand where the cache folders would go, which stops root as well."""
    shutil.copytree(ROOT / "src/fewfit", "fewfit", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in ("fewfit/engine/kernels/__pycache__", "home"):
        Path(blocked).touch()
    code = "import numpy as n; from fewfit.engine import kernels as k; print(k.invert(n.eye(2), 2))"
    homeless = {"HOME": str(here / "home"), "XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": ""}
    assert run(sys.executable, "-c", code, env=homeless) == "1.0\n"
    # With a home, the cache there is named after all the kernels' sources.
    for _ in range(2):
        edit("fewfit/engine/kernels/rows.py", "BLOCK = ", "BLOCK =  ")
        run(sys.executable, "-c", code, env=homeless | {"XDG_CACHE_HOME": str(here / "cache")})
    assert len({path.parent.parent for path in Path("cache").rglob("*.nbi")}) == 2


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["dask"], "fewfit"]
    declared = {canonicalize_name(Requirement(each).name) for each in declared}
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    imported = re.findall(
        r"^\s*(?:import (\w+)(?:\.\w+)*(?: as \w+)?(?:  #.*)?$|from (\w+)[\w.]* import)",
        source,
        re.M,
    )
    owners = packages_distributions()
    for name in {"".join(each) for each in imported} - sys.stdlib_module_names - {"fewfit"}:
        assert declared & set(map(canonicalize_name, owners[name])), name
