"""The package as users install it, each way into a clean environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pandas as pd
import pytest
from processes import (
    LOAN,
    fewfit,
    finished,
    free_port,
    listening,
    logged,
    run,
    started,
    summary,
    wait_until,
)
from support import ROOT

from fewfit import load_model
from fewfit.fingerprint import code_digests

pytestmark = pytest.mark.install


@pytest.mark.parametrize(("source", "python"), [("wheel", "3.13"), ("git", "3.12")])
def test_an_installed_fewfit_runs_a_study_and_a_project(source, python, here):
    if subprocess.run(
        ["uv", "python", "find", "--no-project", python], capture_output=True
    ).returncode:
        pytest.skip(f"Python {python} is not installed")
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", here / "dist", ROOT)
        (package,) = (path.relative_to(here) for path in here.glob("dist/*.whl"))
    else:
        package = f"git+{ROOT.as_uri()}"
    environment = here.with_name("환경 env")
    run("uv", "venv", "--no-project", "--python", python, environment)
    run("uv", "pip", "install", "--python", environment, package)
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    installed = {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    assert "site-packages" in run(scripts / "python", "-c", "import fewfit; print(fewfit.__file__)")

    run(
        scripts / "fewfit",
        "init",
        "프로젝트",
        "--study",
        "us_states",
        "run=[forward,lasso]",
        env=installed,
    )
    run(scripts / "dvc", "repro", cwd="프로젝트", env=installed)
    assert logged("프로젝트/mlflow.db") == finished("forward", "lasso")
    arguments = [
        "프로젝트/data/us_states.csv",
        "--target",
        "Life Exp",
        "split.kind=none",
        "run=[forward,lasso]",
    ]
    run(scripts / "fewfit", "run", *arguments, env=installed)
    assert summary()["methods"] == summary("프로젝트/results")["methods"]
    assert source == "git" or summary()["code"] == code_digests()  # git installs the last commit


def test_a_logged_model_is_served_without_fewfit(here):
    fewfit("run", *LOAN, "run=[forward]", "resampling.folds=2")
    (model,) = Path("mlartifacts").glob("*/artifacts/model")
    environment, port = here.with_name("serving"), free_port()
    run("uv", "venv", "--no-project", "--python", sys.executable, environment)
    run("uv", "pip", "install", "--python", environment, "-r", model / "requirements.txt")
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    assert "None" in run(
        scripts / "python", "-c", "import importlib.util as u; print(u.find_spec('fewfit'))"
    )
    shutil.copytree(model, here.with_name("model"))
    command = [
        "models",
        "serve",
        "-m",
        here.with_name("model"),
        "--env-manager",
        "local",
        "-h",
        "127.0.0.1",
        "-p",
        port,
    ]
    rows = pd.read_csv(LOAN[0])[:20]
    with started(
        scripts / "mlflow", *command, env={"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    ):
        wait_until(lambda: listening(port))
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as server:
            body = json.dumps({"dataframe_records": rows.to_dict("records")})
            server.request("POST", "/invocations", body, {"Content-Type": "application/json"})
            served = json.load(server.getresponse())["predictions"]
    expected = load_model("results/models/recommended.json").predict(rows)
    assert [row["probability"] for row in served] == pytest.approx(expected.tolist())
