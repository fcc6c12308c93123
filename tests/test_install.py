"""The package as users install it, each way into a clean environment outside the checkout."""

import os
import subprocess

import pytest
from processes import finished, logged, run, summary
from support import ROOT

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
