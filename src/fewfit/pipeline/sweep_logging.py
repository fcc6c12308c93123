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
from fewfit.pipeline.terminal import prepare_process, without_tracebacks
from fewfit.tracking import Study, log_studies, status_line


def read_jobs(folder: Path, known: Container[Path] = ()) -> dict[Path, dict[str, Any]]:
    """The record of each job that has ended, in Hydra's order."""
    ended = [path for path in folder.glob("*/job.json") if path.parent not in known]
    records = {path.parent: read_json(path) for path in ended}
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
    counts: list[int | None] = []
    running = True
    while running:
        # After a failure, wait for the end and try once more.
        sweep.join(None if None in counts else 0.2)
        running = sweep.is_alive()
        records = read_jobs(folder, seen)
        seen |= records.keys()
        studies = [
            Study(path, job["tracking"]["experiment"], folder.name, job["overrides"].get("study"))
            for path, job in records.items()
            if "error" not in job and job["tracking"]["enabled"]
        ]
        if studies or None in counts:
            counts.append(log_studies(studies))
    if counts:
        print(status_line(None if counts[-1] is None else sum(filter(None, counts))))
        print(f"Filter for this sweep's runs: tags.`sweep.{folder.name}` = 'true'")


if __name__ == "__main__":
    prepare_process()
    with without_tracebacks():
        _follow(Path(sys.argv[1]))
