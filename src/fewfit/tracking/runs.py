"""Turning records into MLflow runs. A run is marked finished last, so a cut-off one is redone."""

import tempfile
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from fewfit.files import digest, file_digest
from fewfit.tracking.pyfunc import save_pyfunc
from fewfit.tracking.records import Record, Study, records
from fewfit.tracking.store import Store

STUDY_ARTIFACTS = ("report.html", "summary.json", "tables/comparison.csv")


def log_study(client: Any, store: Store, study: Study) -> int:
    """Log each method's result unless the store has it; return the number of new runs."""
    experiment = store.experiment_id(client, study.experiment)
    shared = [path for name in STUDY_ARTIFACTS if (path := study.folder / name).exists()]
    study_key = digest([file_digest(path) for path in shared])
    added = 0
    for record in records(study):
        found = client.search_runs(
            [experiment], f"tags.`fewfit.key` = '{record.key}'", max_results=1
        )
        run = (
            found[0]
            if found
            else client.create_run(
                experiment, tags={"fewfit.key": record.key}, run_name=record.name
            )
        )
        run_id, finished = run.info.run_id, run.info.status == "FINISHED"
        params = [
            Param(key, value) for key, value in record.params.items() if key not in run.data.params
        ]
        tags = record.tags | {"fewfit.study": study_key}
        if not finished:
            _log_result(client, run, record, study.folder)
        # The study around an unchanged run may be new: another report, another recommendation.
        if not finished or run.data.tags.get("fewfit.study") != study_key:
            for path in shared:
                client.log_artifact(run_id, str(path))
            if record.tags["recommended"] == "true":
                with tempfile.TemporaryDirectory() as aside:
                    save_pyfunc(
                        study.folder / "models" / f"{record.name}.json", Path(aside, "model")
                    )
                    client.log_artifacts(run_id, aside)
        changed = [
            RunTag(key, value) for key, value in tags.items() if run.data.tags.get(key) != value
        ]
        if changed or params:
            client.log_batch(run_id, params=params, tags=changed)
        if not finished:
            client.set_terminated(run_id)
            added += 1
    return added


def _log_result(client: Any, run: Any, record: Record, folder: Path) -> None:
    # With the run's own start as their time, metrics logged twice are stored once.
    metrics = [Metric(key, value, run.info.start_time, step) for key, value, step in record.metrics]
    client.log_batch(run.info.run_id, metrics=metrics)
    client.log_artifacts(run.info.run_id, str(folder / "tables" / record.name), "tables")
    client.log_artifact(run.info.run_id, str(folder / "models" / f"{record.name}.json"))
