"""Real Hydra multiruns, in a project made by `fewfit init`."""

import signal
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from processes import LOAN, fewfit, finished, logged, run, started, stop, summary, wait_until
from support import ROOT

from fewfit.tracking.store import Store

SWEEP = ["python", "stages/sweep.py", "-m", "run=[ga]", "resampling.folds=2"]


@pytest.fixture(autouse=True)
def project(here):
    fewfit("init", ".", "--study", "personal_loan")


def sweep_folder(printed):
    return Path(printed.partition("This sweep's page: ")[2].splitlines()[0]).parent


def test_a_sweep_answers_and_reuses_what_is_finished():
    first = run(
        *SWEEP,
        "seed=1,2",
        "methods.ga.popsize=10,20",
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=2",
    )
    assert "Lowest mean CV log loss: ga at methods.ga.popsize" in first
    folder = sweep_folder(first)
    assert not Path("results").exists()
    assert not (folder / "0/report.html").exists()

    settings = [
        "split.kind=head",
        "split.train=1500",
        "methods.ga.fitness=f1",
        "tracking.enabled=false",
    ]
    fewfit("run", *LOAN, *settings, *SWEEP[3:], "seed=2", "methods.ga.popsize=20", "--out", "alone")
    assert summary(folder / "3")["methods"] == summary("alone")["methods"]
    losses = [summary(folder / job)["methods"]["ga"]["resampled"]["log_loss"] for job in "13"]
    row = pd.read_csv(folder / "metrics.csv").query("setting == 20 and metric == 'cv_log_loss'")
    assert row[["mean", "min", "seeds"]].iloc[0].tolist() == pytest.approx(
        [sum(losses) / 2, min(losses), 2]
    )
    assert pd.read_csv(folder / "variables.csv", index_col=0).loc["Income"].tolist() == [1, 1]

    second = run(*SWEEP, "seed=2,3", "methods.ga.popsize=10,20")
    assert (second.count("): reused"), second.count("): done")) == (2, 2)
    assert logged() == finished(
        *(f"ga seed={seed} popsize={size}" for seed in (1, 2, 3) for size in (10, 20))
    )
    with Store().opened() as client:
        for printed, seeds in ((first, "12"), (second, "23")):
            runs = client.search_runs(["1"], printed.partition("sweep's runs: ")[2].strip())
            values = {
                (each.data.params["seed"], each.data.params["methods.ga.popsize"]) for each in runs
            }
            assert values == {(seed, size) for seed in seeds for size in ("10", "20")}
            assert all("report=true" in each.data.tags["mlflow.note.content"] for each in runs)


def test_a_sweep_says_which_keys_matter_and_to_whom(page):
    keys = [
        "methods.forward.max_variables=1,5",
        "methods.forward.p_enter=0.05,0.1",
        "methods.ga.popsize=10,20",
    ]
    printed = run(
        *SWEEP[:3],
        "run=[forward,full]",
        "resampling.folds=2",
        "seed=1,2,3",
        *keys,
        "tracking.enabled=false",
    )
    assert "personal_loan.csv: the probability that Personal Loan = 1" in printed
    assert (
        "For forward, methods.forward.max_variables matters" in printed
        and "The best value is 5." in printed
    )
    assert "For forward, methods.forward.p_enter does not matter" in printed
    assert "No method in the run uses methods.ga.popsize." in printed and "For full" not in printed
    page.goto((sweep_folder(printed) / "sweep.html").absolute().as_uri())
    rows = page.locator("table").first.locator("tr:has(td)")
    assert [row.locator("td").all_inner_texts()[:3] for row in rows.all()][-2:] == [
        ["forward", "5", "0.1"],
        ["full", "any", "any"],
    ]


def test_a_sweep_elsewhere_is_logged_and_leaves_the_studys_run_alone():
    settings = ["split.kind=head", "split.train=1500", "resampling.folds=2", "run=[ga]"]
    fewfit("run", *LOAN, *settings, "--out", "alone")
    printed = run(*SWEEP, "seed=1,2", "hydra.sweep.dir=elsewhere")
    assert "2 new runs" in printed
    assert summary("elsewhere/1")["config"]["seed"] == 2
    assert (sweep_folder(printed) / "metrics.csv").exists()
    with Store().opened() as client:
        tags = sorted(each.data.tags["recommended"] for each in client.search_runs(["1"]))
    assert tags == ["in its job", "in its job", "true"]


def test_sweeping_over_studies_starts_from_the_librarys_defaults():
    printed = run(
        *SWEEP,
        "study=german_credit,us_states",
        "report=true",
        "methods.ga.popsize=1,10",
        "tracking.enabled=false",
        fails=True,
    )
    assert "2 of 4 jobs failed" in printed
    credit, states = (summary(sweep_folder(printed) / job) for job in "13")
    assert (credit["rows"]["train"], credit["config"]["methods"]["ga"]["fitness"]) == (700, "aic")
    assert (states["family"], states["config"]["data"]["exclude"]) == ("linear", [])
    assert (sweep_folder(printed) / "1/report.html").exists()


def test_a_sweep_reads_labels_as_params_would_also_in_a_base():
    states = pd.read_csv(ROOT / "data/us_states.csv")
    states.replace({"AK": "no", "AL": "042"}).to_csv("states.csv", index=False)
    base = "defaults: [us_states, _self_]\ndata: {path: states.csv, drop_rows: [no, 042]}"
    Path("conf/study/base.yaml").write_text(base)
    Path("conf/study/mine.yaml").write_text("defaults: [base, _self_]")
    command = [*SWEEP, "study=mine", "tracking.enabled=false", "hydra/launcher=joblib"]
    found = summary(sweep_folder(run(*command, "hydra.launcher.n_jobs=2")) / "0")
    assert (found["config"]["data"]["drop_rows"], found["rows"]["train"]) == (["no", "042"], 48)

    Path("conf/study/base.yaml").write_text("data: {target")
    printed = run(*command, fails=True)
    assert "base.yaml is not valid YAML" in printed and "Traceback" not in printed


def test_a_sweep_names_a_presets_fault_and_needs_no_defaults():
    Path("conf/study/loop.yaml").write_text("defaults: [loop, _self_]")
    assert "builds on itself" in run(*SWEEP, "study=us_states,loop", fails=True)
    Path("conf/study/2024.yaml").write_text("data: {path: data/us_states.csv, target: Murder}")
    assert "study='2024'" in run(*SWEEP, "study=2024", fails=True)
    assert "without brackets" in run(*SWEEP, "study=[a,b]", fails=True)
    (clash := Path("conf/study/params.yaml")).write_text("seed: 1")
    assert "Rename conf/study/params.yaml" in run(*SWEEP, "seed=1,2", fails=True)
    clash.unlink()
    printed = run(*SWEEP, "study='2024'", "seed=5", "run=[full]", "tracking.enabled=false")
    assert summary(sweep_folder(printed) / "0")["config"]["seed"] == 5


@pytest.mark.parametrize(
    ("preset", "expected"), [("seeds", "range(1,11)"), ("popsize", "20,50,100")]
)
def test_the_presets_compose(preset, expected):
    assert expected in run("python", "stages/sweep.py", f"sweep={preset}", "--cfg", "hydra")


def test_a_killed_sweep_resumes_even_twice_at_once():
    command = [*SWEEP, "seed=range(0,8)"]
    with started(*command) as process:
        wait_until(lambda: len(list(Path("sweeps").glob("*/*/job.json"))) >= 2)
        stop(process, signal.SIGKILL)
    Path("mlflow.db").unlink(missing_ok=True)
    with started(*command, stdout=subprocess.PIPE, text=True) as other:
        printed = run(*command) + other.communicate(timeout=200)[0]
    assert other.returncode == 0
    assert printed.count("): reused") >= 4
    assert logged() == finished(*(f"ga seed={seed}" for seed in range(8)))
