"""A validation's two files, and its MLflow run."""

from pathlib import Path
from typing import Any

from fewfit.errors import FewfitError, listing
from fewfit.files import digest, write_json, write_text
from fewfit.monitoring.validation import Validation
from fewfit.report.templating import environment
from fewfit.tracking.entries import metric_key

PAGE, FIGURES = "validation.html", "validation.json"
# Each file says this near its top, which tells it from a user's own.
MARK = "fewfit validate"
EXPERIMENT = "fewfit validation"
VARIABLES_LOGGED = 100


def check_folder(folder: Path) -> None:
    def is_ours(path: Path) -> bool:
        with path.open("rb") as stream:
            return MARK.encode() in stream.read(1000)

    if taken := [
        name for name in (PAGE, FIGURES) if (folder / name).exists() and not is_ours(folder / name)
    ]:
        raise FewfitError(
            f"{folder} holds {listing(taken)}, which fewfit did not write. Choose another --out."
        )


def write_validation(found: Validation, sources: dict[str, str], folder: Path) -> None:
    """`sources` names the model's file and the table, with their digests."""
    page = environment().get_template(PAGE).render(v=found, sources=sources, generator=MARK)
    write_text(folder / PAGE, page)
    write_json(folder / FIGURES, {"made_by": MARK, **found.to_json(), "sources": sources})


def log_validation(
    client: Any, experiment: str, found: Validation, sources: dict[str, str], folder: Path
) -> bool:
    """Says whether the run is new. The same findings on the same files are logged once."""
    from mlflow.entities import Metric, Param, RunTag

    from fewfit.tracking.runs import run_with_key

    run = run_with_key(
        client,
        experiment,
        digest(found.to_json(), sources),
        f"validate {Path(sources['table']).name}",
    )
    if run.info.status == "FINISHED":
        return False
    values: dict[str, Any] = {"rows": found.rows, "psi_score": found.score.psi, **found.metrics}
    shifts = sorted(found.variables.items(), key=lambda item: -(item[1].psi or 0))
    for name, own in shifts[:VARIABLES_LOGGED]:
        values[metric_key("psi", name, values)] = own.psi
    client.log_batch(
        run.info.run_id,
        [
            Metric(key, value, run.info.start_time, 0)
            for key, value in values.items()
            if value is not None and value == value
        ],
        [Param(key, value) for key, value in (sources | {"method": found.method}).items()],
        [RunTag("verdict", found.verdict), RunTag("target", found.target.name)],
    )
    for name in (PAGE, FIGURES):
        client.log_artifact(run.info.run_id, str(folder / name))
    client.set_terminated(run.info.run_id)
    return True
