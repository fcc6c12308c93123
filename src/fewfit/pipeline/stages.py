"""One function per DVC stage: read the earlier stages' files, take one step, write its own.

Each imports only what it needs, because starting up is most of a small stage's time.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewfit.files import file_digest, write_text
from fewfit.fingerprint import code_digests
from fewfit.pipeline import work
from fewfit.pipeline.git import keep_out_of_git
from fewfit.report.ownership import check_dvc_outputs, publishing
from fewfit.study.config import StudyConfig, study_config
from fewfit.study.records import Findings

if TYPE_CHECKING:
    from fewfit.study.evidence import Evidence


def _config(values: dict[str, Any]) -> StudyConfig:
    return study_config({key: value for key, value in values.items() if key != "method"})


def check(values: dict[str, Any]) -> None:
    """Guard the user's files, and write the digests of the code that each later stage runs."""
    config, digests = _config(values), code_digests()
    check_dvc_outputs(work.RESULTS)
    if note := keep_out_of_git(Path(), Path(config.data.path)):
        print(note)
    for layer in ("core", "assess"):
        write_text(work.WORK / "code" / layer, digests[layer])
    for name, options in config.methods.items():
        write_text(work.WORK / "code" / f"method_{name}", digests[f"kind.{options['kind']}"])


def load(values: dict[str, Any]) -> None:
    from fewfit.data.observations import observe, read_data

    data = _config(values).data
    rows = observe(read_data(data), data)
    work.save_frame(rows.frame)
    facts = {
        "target": vars(rows.target),
        "notes": rows.notes,
        "data_hash": file_digest(Path(data.path)),
    }
    work.save("rows", facts, {"y": rows.y, "row_numbers": rows.row_numbers})


def split(values: dict[str, Any]) -> None:
    from fewfit.data.dataset import Target
    from fewfit.data.observations import Observations
    from fewfit.study.split import split_rows

    facts, arrays = work.load("rows")
    frame = work.load_frame()
    rows = Observations(frame, Target(**facts["target"]), notes=facts["notes"], **arrays)
    work.save_split(split_rows(rows, _config(values)))


def select(values: dict[str, Any]) -> None:
    from fewfit.study.select import fit_method
    from fewfit.study.workers import workers

    config, train, name = _config(values), work.load_dataset("train"), values["method"]
    with workers(config.compute, train) as mapper:
        work.save_run(name, fit_method(train, config, name, mapper, progress=True))


def _evidence(values: dict[str, Any]) -> "Evidence":
    from fewfit.study.evidence import Evidence

    config = _config(values)
    return Evidence(config, work.load_split(), {name: work.load_run(name) for name in config.run})


def evaluate(values: dict[str, Any]) -> None:
    from fewfit.study import evaluate as step
    from fewfit.study.workers import one_blas_thread

    with one_blas_thread():
        findings, predictions = step.evaluate(_evidence(values))
    work.save("evaluation", vars(findings), {})
    for rows, own in vars(predictions).items():
        work.save(
            f"{rows}_predictions", list(own), {f"p{i}": p for i, p in enumerate(own.values())}
        )


def cutoff(values: dict[str, Any]) -> None:
    from fewfit.report.publish import write_results
    from fewfit.study.cutoff import decide
    from fewfit.study.evidence import Predictions

    saved = (work.load(f"{rows}_predictions") for rows in ("train", "test"))
    predictions = Predictions(
        *(dict(zip(names, arrays.values(), strict=True)) for names, arrays in saved)
    )
    evaluation, data_hash = (
        Findings(**work.load("evaluation")[0]),
        work.load("rows")[0]["data_hash"],
    )
    findings, models = decide(_evidence(values), evaluation, predictions, data_hash)
    with publishing(work.RESULTS, alongside=True) as aside:
        write_results(findings, models, aside)
    work.save("findings", vars(findings), {})


def report(values: dict[str, Any]) -> None:
    from fewfit.report.publish import write_report

    with publishing(work.RESULTS, alongside=True) as aside:
        write_report(Findings(**work.load("findings")[0]), aside)


def track(values: dict[str, Any]) -> None:
    """Say what was found, and log it to MLflow unless that has it."""
    from fewfit import tracking

    settings = _config(values).tracking
    print((work.RESULTS / "summary.txt").read_text(encoding="utf-8"))
    print(f"Report: {work.RESULTS / 'report.html'}")
    if settings.enabled:
        print(
            tracking.track(
                tracking.Study(work.RESULTS, settings.experiment, row_level=settings.row_level)
            )
        )
