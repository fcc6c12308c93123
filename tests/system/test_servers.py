"""A real MLflow server and a real Dask cluster, on loopback."""

import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from distributed import Client
from processes import (
    LOAN,
    fewfit,
    finished,
    free_port,
    listening,
    logged,
    run,
    started,
    stop,
    summary,
    wait_until,
)

from fewfit.tracking.store import UNUSED_SERVER_FEATURES


def test_results_missed_while_the_server_was_down_are_logged_next_time(here):
    port = free_port()
    server = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}"}
    printed = run("fewfit", "run", *LOAN, "run=[forward]", env=server)
    assert "could not log to MLflow" in printed
    assert Path("results/report.html").exists()

    command = [
        "mlflow",
        "server",
        "--backend-store-uri",
        "sqlite:///server.db",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        "1",
    ]
    with started(*command, env=dict.fromkeys(UNUSED_SERVER_FEATURES, "false")):
        wait_until(lambda: listening(port))
        assert "2 new runs" in run("fewfit", "run", *LOAN, "run=[lasso]", env=server)
        assert "already logged" in run("fewfit", "run", *LOAN, "run=[lasso]", env=server)
    assert logged("server.db") == finished("forward", "lasso")
    assert len(list(Path("mlartifacts").rglob("report.html"))) == 2
    assert not Path("mlflow.db").exists()


def test_dask_gives_the_local_results_even_if_a_worker_dies(here, tmp_path):
    settings = ["run=[forward,ga,isomap]", "resampling.repeats=2", "tracking.enabled=false"]
    fewfit("run", *LOAN, *settings, "--out", "local")
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    assert "no Dask cluster is ready" in fewfit(
        "run", *LOAN, f"compute.scheduler={address}", fails=True
    )
    with ExitStack() as stack:
        keeping_copies = {"DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__START": "False"}
        stack.enter_context(started(*dask, "scheduler", "--port", port, *local, env=keeping_copies))
        wait_until(lambda: listening(port))
        worker = [*dask, "worker", address, "--nthreads", "2", "--no-nanny", *local]
        workers = [stack.enter_context(started(*worker)) for _ in range(2)]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=60)

        def tasks_done():
            return client.run(lambda dask_worker: dask_worker.state.executed_count)

        command = ["fewfit", "run", *LOAN, *settings, f"compute.scheduler={address}"]
        with started(*command, stdout=subprocess.DEVNULL) as study:
            wait_until(lambda: min(tasks_done().values()) >= 3)
            held = client.who_has()
            assert [len(holders) for key, holders in held.items() if key.startswith("Dataset")] == [
                2
            ]
            assert study.poll() is None
            stop(workers[0], signal.SIGKILL)
            assert study.wait(200) == 0
        assert summary() == summary("local")

        # The stages and a sweep use the cluster too, and a second copy gets the cache from a remote.
        fewfit(
            "init",
            "project",
            "--study",
            "us_states",
            "run=[forward]",
            f"compute.scheduler={address}",
            "tracking.enabled=false",
        )
        for command in (["dvc", "repro"], ["python", "stages/sweep.py", "-m", "seed=123"]):
            before = sum(tasks_done().values())
            run(*command, cwd="project")
            assert sum(tasks_done().values()) == before + 11  # the final fit, and ten folds
    (job,) = Path("project/sweeps").glob("2*/0")
    assert summary(job) == summary("project/results")
    run("dvc", "remote", "add", "--default", "shared", tmp_path / "remote", cwd="project")
    run("dvc", "push", cwd="project")
    run("git", "add", ".", cwd="project")
    run("git", "commit", "--quiet", "--message", "Results", cwd="project")
    run("git", "clone", "--quiet", "project", "colleague")
    run("dvc", "pull", cwd="colleague")
    assert "Running stage 'select" not in run("dvc", "repro", cwd="colleague")
    assert summary("colleague/results") == summary("project/results")
