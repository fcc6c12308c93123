"""Logging finished results to MLflow: each once, and never at the cost of the results."""

import shutil
import sys
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fewfit.files import digest, file_digest, read_json, write_json
from fewfit.tracking.records import Study
from fewfit.tracking.store import Store

__all__ = ["Study", "log_studies", "status_line", "track"]


def _contents(study: Study) -> str:
    files = [
        path for name in ("summary.json", "report.html") if (path := study.folder / name).exists()
    ]
    return digest(study.experiment, study.sweep, [file_digest(path) for path in files])


def _put_in_outbox(study: Study, outbox: Path) -> None:
    """Keep a copy, since the next run may replace the results before they can be logged."""
    waiting, aside = outbox / _contents(study), outbox.with_name(f"partial-{uuid.uuid4().hex}")
    if waiting.exists():
        return
    try:
        for path in study.files():
            (aside / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(study.folder / path, aside / path)
        write_json(aside / "study.json", vars(study) | {"folder": ""})
        outbox.mkdir(exist_ok=True)
        aside.rename(waiting)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def log_studies(studies: list[Study]) -> int | None:
    """Log these studies and any missed earlier. Returns the number of new runs; None on failure."""
    store = Store()
    outbox, receipt = store.state / "outbox", store.state / "tracked.json"
    waiting = sorted(outbox.glob("*/study.json"), key=lambda path: path.stat().st_mtime)
    contents = [_contents(study) for study in studies]
    # Importing MLflow takes a second. An untouched local store that got these results needs none.
    untouched = (
        store.stamp() and receipt.exists() and read_json(receipt) == [store.stamp(), contents]
    )
    if untouched and not waiting:
        return 0
    try:
        with store.opened() as client:
            from fewfit.tracking.runs import log_study

            added = 0
            for path in waiting:
                if path.exists():
                    added += log_study(
                        client, store, replace(Study(**read_json(path)), folder=path.parent)
                    )
                    path.unlink()
                    shutil.rmtree(path.parent)
            added += sum(log_study(client, store, study) for study in studies)
            write_json(receipt, [store.stamp(), contents])
    except (
        Exception
    ) as error:  # MLflow wraps faults of the network, disk and database in many types
        for study in studies:
            with suppress(OSError):
                _put_in_outbox(study, outbox)
        reason = (str(error).strip() or repr(error)).splitlines()[0][:300]
        print(f"Warning: could not log to MLflow at {store.shown}: {reason}", file=sys.stderr)
        return None
    return added


def status_line(added: int | None) -> str:
    if added is None:
        return "MLflow: not logged. The results on disk are complete, and the next run logs them."
    store = Store()
    count = f"{added} new run{'s' * (added != 1)}" if added else "already logged"
    return f"MLflow: {store.shown if store.remote else 'run `fewfit ui`'} ({count})"


def track(study: Study) -> str:
    """Log one study; return a line for the user."""
    return status_line(log_studies([study]))
