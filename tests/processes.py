"""Running fewfit, DVC and servers as a user would."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from click.testing import CliRunner
from support import ROOT

from fewfit.cli import main

LOAN = [str(ROOT / "data/personal_loan.csv"), "--target", "Personal Loan", "--exclude", "ZIP Code"]


def fewfit(*arguments, fails=False):
    """The command in this process, which saves its start-up. Returns all that it printed."""
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def run(*command, fails=False, env=None, **options):
    done = subprocess.run(
        [str(each) for each in command], env=os.environ | (env or {}), timeout=400,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options,
    )  # fmt: skip
    assert (done.returncode != 0) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


@contextmanager
def started(*command, env=None, **options):
    """A process in a group of its own, which is killed at the end."""
    process = subprocess.Popen(
        [str(each) for each in command],
        env=os.environ | (env or {}),
        start_new_session=True,
        **options,
    )
    try:
        yield process
    finally:
        stop(process, signal.SIGKILL)


def stop(process, how):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, how)
    process.wait(60)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def summary(folder="results"):
    return json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))


def logged(database="mlflow.db"):
    """The name and status of every run in a store, sorted."""
    with closing(sqlite3.connect(database, timeout=30)) as connection:
        return sorted(connection.execute("SELECT name, status FROM runs"))


def finished(*names):
    return sorted((name, "FINISHED") for name in names)


def stages_run(output):
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new, 1), encoding="utf-8")
