"""Logging a sweep's jobs from a second process, so that they show in MLflow while it runs."""

import os
import subprocess
import sys
import threading
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewfit.files import read_json
from fewfit.terminal import prepare_process, without_tracebacks
from fewfit.tracking.delivery import Outcome, log_studies, status_line
from fewfit.tracking.store import Study

JOBS = ".jobs"


def read_jobs(folder: Path, known: Container[Path] = ()) -> dict[Path, dict[str, Any]]:
    """The record of each job that has ended, in Hydra's order."""
    ended = [path for path in (folder / JOBS).glob("*.json") if path not in known]
    records = {path: read_json(path) for path in ended}
    return dict(sorted(records.items(), key=lambda item: item[1]["number"]))


@contextmanager
def logging_alongside(folder: Path) -> Iterator[None]:
    """The logger ends when its input closes, so it also does if the sweep is killed."""
    with subprocess.Popen([sys.executable, "-m", __name__, folder], stdin=subprocess.PIPE):
        yield


def _follow(folder: Path) -> None:
    sweep = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    sweep.start()
    seen: set[Path] = set()
    outcomes: list[Outcome] = []
    running = True
    while running:
        # After a failure, wait for the end and try once more.
        failed = any(each.waiting for each in outcomes)
        sweep.join(None if failed else 0.2)
        running = sweep.is_alive()
        records = read_jobs(folder, seen)
        seen |= records.keys()
        studies = [
            Study(
                Path(job["folder"]),
                job["tracking"]["experiment"],
                folder.name,
                job["overrides"].get("study"),
                job["tracking"]["row_level"],
                job["swept"],
            )
            for job in records.values()
            if "error" not in job and job["tracking"]["enabled"]
        ]
        if studies or failed:
            outcomes.append(log_studies(studies))
    if outcomes:
        added = sum(each.added for each in outcomes)
        refused = sum(each.refused for each in outcomes)
        print(status_line(Outcome(added, outcomes[-1].waiting, refused)))
        print(f"Filter for this sweep's runs: tags.`sweep.{folder.name}` = 'true'")


if __name__ == "__main__":
    prepare_process()
    with without_tracebacks():
        _follow(Path(sys.argv[1]))
