"""Turning records into MLflow runs. A run is marked finished last, so a cut-off one is redone."""

import tempfile
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, RunTag

from fewfit.files import digest, file_digest
from fewfit.sweep_keys import run_name
from fewfit.tracking.entries import Record, loggable_copy, records
from fewfit.tracking.pyfunc import save_pyfunc
from fewfit.tracking.store import Store, Study

STUDY_ARTIFACTS = ("report.html", "summary.json", "tables/comparison.csv")
DESCRIPTION = "mlflow.note.content"
NO_REPORT = "This run has no report. To get one, run its sweep again with `report=true`."


def log_study(client: Any, store: Store, study: Study) -> int:
    """Log each method's result unless the store has it; return the number of new runs."""
    experiment = store.experiment_id(client, study.experiment)
    with tempfile.TemporaryDirectory() as aside:
        study = loggable_copy(study, Path(aside))
        paths = [study.folder / name for name in STUDY_ARTIFACTS]
        shared = {path: file_digest(path) for path in paths if path.exists()}
        found = list(records(study))
        if not study.sweep:
            _supersede(client, experiment, {record.key for record in found})
        return sum(_log_run(client, experiment, study, record, shared) for record in found)


def _supersede(client: Any, experiment: str, keys: set[str]) -> None:
    """Only the latest study's choice is `recommended`, so that a search finds one run."""
    for run in client.search_runs([experiment], "tags.recommended = 'true'", max_results=50_000):
        if (key := run.data.tags.get("fewfit.key")) and key not in keys:
            client.set_tag(run.info.run_id, "recommended", "earlier")


def run_with_key(client: Any, experiment: str, key: str, name: str) -> Any:
    """The run that has this key, or a new one."""
    found = client.search_runs([experiment], f"tags.`fewfit.key` = '{key}'", max_results=1)
    return (
        found[0]
        if found
        else client.create_run(experiment, tags={"fewfit.key": key}, run_name=name)
    )


def _log_run(
    client: Any, experiment: str, study: Study, record: Record, shared: dict[Path, str]
) -> bool:
    """`shared` holds the files of the whole study, with their digests."""
    run = run_with_key(client, experiment, record.key, run_name(record.name, study.swept))
    run_id, known, finished = run.info.run_id, run.data.tags, run.info.status == "FINISHED"
    model, metrics = study.folder / "models" / f"{record.name}.json", []
    if not finished:
        # With the run's own start as their time, metrics logged twice are stored once.
        metrics = [
            Metric(key, value, run.info.start_time, step) for key, value, step in record.metrics
        ]
        client.log_artifacts(run_id, str(study.folder / "tables" / record.name), "tables")
        if model.exists():
            client.log_artifact(run_id, str(model))
    tags = {"sweep": study.sweep, f"sweep.{study.sweep}": "true"} if study.sweep else {}
    # The study around an unchanged run may be new: another report, another recommendation. Its
    # tags and files change together, and a sweep's job never displaces a study with a report.
    has_report = (study.folder / "report.html").exists()
    if not (finished and study.sweep and (known["fewfit.report"] == "true" or not has_report)):
        study_key = digest(list(shared.values()))
        tags |= record.tags | {"fewfit.study": study_key, "fewfit.report": str(has_report).lower()}
        # MLflow shows this tag as the description, which a user may have written.
        if known.get(DESCRIPTION, NO_REPORT) == NO_REPORT and not (
            has_report and DESCRIPTION not in known
        ):
            tags[DESCRIPTION] = "The report is among the artifacts." if has_report else NO_REPORT
        if not finished or known.get("fewfit.study") != study_key:
            for path in shared:
                client.log_artifact(run_id, str(path))
            if record.tags["recommended"] != "false" and model.exists():
                save_pyfunc(model, study.folder / "pyfunc" / "model")
                if record.refitted:
                    client.log_artifact(run_id, str(final := model.with_name("final.json")))
                    save_pyfunc(final, study.folder / "pyfunc" / "final")
                client.log_artifacts(run_id, str(study.folder / "pyfunc"))
    params = [
        Param(key, value) for key, value in record.params.items() if key not in run.data.params
    ]
    changed = [RunTag(key, value) for key, value in tags.items() if known.get(key) != value]
    if metrics or params or changed:
        client.log_batch(run_id, metrics, params, changed)
    if not finished:
        client.set_terminated(run_id)
    return not finished
