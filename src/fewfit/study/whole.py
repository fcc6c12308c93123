"""The whole study in one process."""

from collections.abc import Callable

from fewfit.data.observations import Observations
from fewfit.study.config import StudyConfig
from fewfit.study.cutoff import choose_cutoffs
from fewfit.study.evaluate import evaluate
from fewfit.study.evidence import Evidence
from fewfit.study.records import Findings
from fewfit.study.report import summarise
from fewfit.study.select import fit_methods
from fewfit.study.split import split_rows
from fewfit.study.workers import one_blas_thread


def run_study(
    config: StudyConfig, load: Callable[[], tuple[Observations, str]], progress: bool = False
) -> Findings:
    """`load` gives the rows and their digest. Only this function holds them, so it can let them go."""
    with one_blas_thread():
        rows, data_hash = load()
        split = split_rows(rows, config)
        del rows
        evidence = Evidence(config, split, fit_methods(split.train, config, config.run, progress))
        return summarise(choose_cutoffs(evidence, *evaluate(evidence)), config, data_hash)
