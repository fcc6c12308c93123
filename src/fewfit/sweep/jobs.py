"""Hydra multirun: each job runs the whole study in one process, into a folder of its own.

Finished results are kept under their identity (data, settings and code), so a sweep that is run
again, or resumed, computes only what is new.
"""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from fewfit.errors import FewfitError
from fewfit.files import digest, file_digest, write_json
from fewfit.fingerprint import code_digests
from fewfit.pipeline.app import register_study
from fewfit.pipeline.params import read_params
from fewfit.pipeline.presets import composed, offer_presets
from fewfit.pipeline.template import TEMPLATE, project_of_script
from fewfit.report.ownership import publishing
from fewfit.report.publish import write_report, write_results
from fewfit.study.config import StudyConfig, study_config
from fewfit.study.summary import Summary
from fewfit.sweep.answer import Job, summarise_sweep
from fewfit.sweep.follower import JOBS, logging_alongside, read_jobs
from fewfit.sweep_keys import fixed_keys, named_studies
from fewfit.terminal import without_tracebacks

SWEEPS = Path("sweeps")
FINISHED = SWEEPS / ".finished"
# Writing these row-by-row tables would take longer than a small job's mathematics.
BULKY_TABLES = ("/influence", "/residuals")


def _finished_results(config: StudyConfig, report: bool) -> tuple[Path, bool]:
    """The folder that holds this study's results, and whether it was there already."""
    from fewfit.data.observations import observe, read_data
    from fewfit.study.whole import run_study  # these import pandas, which the launcher can spare

    data = config.data
    if not Path(data.path).exists() and (TEMPLATE / data.path).is_file():
        data = data.model_copy(update={"path": str(TEMPLATE / data.path)})
    data_hash = file_digest(Path(data.path))
    folder = FINISHED / digest(data_hash, config.deciding_values(), code_digests(), report)
    if folder.exists():
        return folder, True
    findings = run_study(config, lambda: (observe(read_data(data), data), data_hash))
    if not report:
        for name in [name for name in findings.tables if name.endswith(BULKY_TABLES)]:
            del findings.tables[name]
    FINISHED.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="partial-", dir=FINISHED) as aside:
        results = Path(aside, "results")
        write_results(findings, results)
        if report:
            write_report(findings, results)
        with suppress(OSError):  # another sweep may have finished the same job first
            results.rename(folder)
    return folder, False


def run_job(values: dict[str, Any]) -> None:
    """A job that fails on its settings or data is recorded, and the others go on."""
    hydra = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    overrides = dict(each.lstrip("+").partition("=")[::2] for each in hydra.overrides.task)
    fixed = os.environ["FEWFIT_SWEEP_FIXED"].split()
    swept = {key: value for key, value in overrides.items() if key not in fixed}
    job: dict[str, Any] = {"number": hydra.job.num, "overrides": overrides, "swept": swept}
    try:
        report = bool(values.pop("report"))
        config = study_config(values)
        results, job["reused"] = _finished_results(config, report)
        with publishing(folder) as aside:
            shutil.copytree(results, aside, dirs_exist_ok=True)
        job["tracking"] = config.tracking.model_dump()
    except (FewfitError, FileNotFoundError) as error:
        job["error"] = str(error)
    write_json(folder / "job.json", job)
    # hydra.sweep.dir may put the results anywhere, so each job also reports to the sweep's folder.
    job["folder"] = os.path.relpath(folder)
    write_json(SWEEPS / os.environ["FEWFIT_SWEEP"] / JOBS / f"{job['number']}.json", job)
    state = f"failed: {job['error']}" if "error" in job else "reused" if job["reused"] else "done"
    print(f"Job {job['number']} ({' '.join(hydra.overrides.task)}): {state}", flush=True)


def launch_sweep(main: Callable[[], None]) -> None:
    """Run the jobs, log each to MLflow as it finishes, and summarise them."""
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}"
    os.environ |= {"FEWFIT_SWEEP": name, "FEWFIT_SWEEP_FIXED": " ".join(fixed_keys(sys.argv[1:]))}
    with without_tracebacks():
        for study in named_studies(sys.argv[1:]):
            composed(study, project_of_script())  # Hydra would report a fault by a traceback
        register_study("params", study_config(read_params()))
        register_study("library_defaults", StudyConfig())
        offer_presets()
        folder = SWEEPS / name
        with logging_alongside(folder):
            main()
            records = read_jobs(folder)
            jobs = [
                Job(record["overrides"], Summary.read(Path(record["folder"])))
                for record in records.values()
                if "error" not in record
            ]
            if jobs:
                print(summarise_sweep(name, jobs, folder))
                print(f"\nThis sweep's page: {folder / 'sweep.html'}", flush=True)
        if failed := len(records) - len(jobs):
            sys.exit(f"Error: {failed} of {len(records)} jobs failed; see above.")
