"""Logging finished results to MLflow: each once, and never at the cost of the results."""

import shutil
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fewfit.files import digest, file_digest, read_json, write_json
from fewfit.study.tracking_options import TrackingSettings
from fewfit.tracking.store import RefusedError, Store, Study


def _contents(study: Study) -> str:
    files = [
        path for name in ("summary.json", "report.html") if (path := study.folder / name).exists()
    ]
    return digest(
        study.experiment, study.sweep, study.row_level, [file_digest(path) for path in files]
    )


def _put_in_outbox(study: Study, outbox: Path) -> None:
    """Keep a copy, since the next run may replace the results before they can be logged."""
    from fewfit.tracking.entries import loggable_copy  # imports NumPy

    waiting, aside = outbox / _contents(study), outbox.with_name(f"partial-{uuid.uuid4().hex}")
    if waiting.exists():
        return
    try:
        write_json(aside / "study.json", vars(loggable_copy(study, aside)) | {"folder": ""})
        outbox.mkdir(exist_ok=True)
        aside.rename(waiting)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


@dataclass
class Outcome:
    """Counts of new runs, of studies that wait for another try, and of studies that were refused."""

    added: int = 0
    waiting: int = 0
    refused: int = 0


def _is_final(error: Exception) -> bool:
    """Whether the store understood the study and said no."""
    codes = ("INVALID_PARAMETER_VALUE", "BAD_REQUEST")
    return isinstance(error, RefusedError) or getattr(error, "error_code", None) in codes


def _warn(store: Store, error: Exception) -> None:
    reason = (str(error).strip() or repr(error)).splitlines()[0][:300]
    print(f"Warning: could not log to MLflow at {store.shown}: {reason}", file=sys.stderr)


def _log_missed(client: Any, store: Store, note: Path) -> int:
    """Log a study from the outbox. If that fails, it holds up no other."""
    from fewfit.tracking.runs import log_study

    try:
        added = log_study(client, store, replace(Study(**read_json(note)), folder=note.parent))
    except Exception as error:
        _warn(store, error)
        if _is_final(error):
            kept = note.parent.rename(store.state / f"refused-{uuid.uuid4().hex[:8]}")
            print(f"That was an earlier study, which is now kept in {kept}.", file=sys.stderr)
        return 0
    note.unlink()
    shutil.rmtree(note.parent)
    return added


def log_studies(studies: list[Study]) -> Outcome:
    """Log any studies that were missed earlier, then these."""
    store, outcome = Store(), Outcome()
    outbox, receipt = store.state / "outbox", store.state / "tracked.json"
    waiting = sorted(outbox.glob("*/study.json"), key=lambda path: path.stat().st_mtime)
    contents = [_contents(study) for study in studies]
    # Importing MLflow takes a second. An untouched local store that got these results needs none.
    untouched = (
        store.stamp() and receipt.exists() and read_json(receipt) == [store.stamp(), contents]
    )
    if untouched and not waiting:
        return outcome
    pending = list(studies)
    try:
        with store.opened() as client:
            from fewfit.tracking.runs import log_study

            # Another process may have logged some while this one waited for the store.
            outcome.added += sum(
                _log_missed(client, store, note) for note in waiting if note.exists()
            )
            while pending:
                try:
                    outcome.added += log_study(client, store, pending[0])
                except Exception as error:
                    if not _is_final(error):
                        raise
                    _warn(store, error)
                    outcome.refused += 1
                pending.pop(0)
            if not outcome.refused:
                write_json(receipt, [store.stamp(), contents])
    except Exception as error:  # MLflow wraps faults of the network and database in many types
        _warn(store, error)
        outcome.waiting = len(pending) + len(waiting)
        for study in pending:
            with suppress(OSError):
                _put_in_outbox(study, outbox)
    return outcome


def status_line(outcome: Outcome) -> str:
    if outcome.refused:
        return "MLflow: not logged, for the reason above. The results on disk are complete."
    if outcome.waiting:
        return "MLflow: not logged. The results on disk are complete, and the next run tries again."
    store, added = Store(), outcome.added
    count = f"{added:d} new run{'s' * (added != 1)}" if added else "already logged"
    return f"MLflow: {store.shown if store.remote else 'run `fewfit ui`'} ({count})"


def track_once(experiment: str, log: Callable[[Any, str], bool]) -> str:
    """Log what is quick to make again, and so needs no outbox. Returns a line for the user."""
    store = Store()
    try:
        with store.opened() as client:
            return status_line(Outcome(added=log(client, store.experiment_id(client, experiment))))
    except Exception as error:  # as above
        _warn(store, error)
        return status_line(Outcome(refused=1))


def track(folder: Path, settings: TrackingSettings) -> str:
    """Log one study's results; return a line for the user."""
    return status_line(
        log_studies([Study(folder, settings.experiment, row_level=settings.row_level)])
    )
