"""The whole study in one process."""

import pandas as pd
from tqdm import tqdm

from fewfit.intake import observe
from fewfit.model import Model
from fewfit.study.config import StudyConfig
from fewfit.study.decide import decide
from fewfit.study.evaluate import Evidence, evaluate
from fewfit.study.fit import fit_method
from fewfit.study.records import Findings
from fewfit.study.split import split_rows
from fewfit.study.workers import one_blas_thread, workers


def run_study(
    frame: pd.DataFrame, config: StudyConfig, data_hash: str, progress: bool = False
) -> tuple[Findings, dict[str, Model]]:
    """With `progress`, a bar shows while standard error is a terminal."""
    with one_blas_thread():
        split = split_rows(observe(frame, config.data), config)
        del frame
        runs = {}
        bar = tqdm(config.run, disable=None if progress else True, leave=False, unit="method")
        with workers(config.compute, split.train) as mapper:
            for name in bar:
                bar.set_description(name)
                runs[name] = fit_method(split.train, config, name, mapper)
        evidence = Evidence(config, split, runs)
        return decide(evidence, *evaluate(evidence), data_hash)
