"""The whole study in one process."""

import pandas as pd

from fewfit.data.observations import observe
from fewfit.model.fitted import Model
from fewfit.study.config import StudyConfig
from fewfit.study.cutoff import decide
from fewfit.study.evaluate import evaluate
from fewfit.study.evidence import Evidence
from fewfit.study.records import Findings
from fewfit.study.select import fit_method
from fewfit.study.split import split_rows
from fewfit.study.workers import one_blas_thread, workers


def run_study(
    frame: pd.DataFrame, config: StudyConfig, data_hash: str, progress: bool = False
) -> tuple[Findings, dict[str, Model]]:
    with one_blas_thread():
        split = split_rows(observe(frame, config.data), config)
        del frame
        with workers(config.compute, split.train) as mapper:
            runs = {
                name: fit_method(split.train, config, name, mapper, progress) for name in config.run
            }
        evidence = Evidence(config, split, runs)
        return decide(evidence, *evaluate(evidence), data_hash)
