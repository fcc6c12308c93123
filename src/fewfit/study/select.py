"""The select step: one method on the training rows, and again, whole, in every resample."""

import itertools
import time

import numpy as np
from tqdm import tqdm

from fewfit.data.dataset import Dataset, spread_rows
from fewfit.design.matrix import make_design
from fewfit.engine.threads import confined
from fewfit.errors import NotApplicableError
from fewfit.methods import MethodOptions
from fewfit.methods._run import run_method
from fewfit.study.config import ResamplingSettings, StudyConfig
from fewfit.study.records import MethodRun, ResampleFit
from fewfit.study.resampling import resamples
from fewfit.study.workers import Mapper, workers

# Every resample's model scores this many training rows, to count the decisions that flip.
PROBE_ROWS = 2000


def probe_rows(train: Dataset) -> np.ndarray:
    return spread_rows(len(train), PROBE_ROWS if train.family.has_classes else 0)


def fit_resample(
    train: Dataset,
    name: str,
    options: MethodOptions,
    settings: ResamplingSettings,
    seed: int,
    index: int,
) -> ResampleFit | str:
    """One resample's fit, or why there is none. It derives its own rows, so tasks stay small."""
    fitting, held_out = next(itertools.islice(resamples(train, settings, seed), index, None))
    try:
        with confined():
            found = run_method(name, options, make_design(train, fitting), seed, index + 1)
    except NotApplicableError as error:
        return f"In resample {index + 1}: {error}"
    predictions = found.fitted.predict_rows(train, np.concatenate([held_out, probe_rows(train)]))
    return ResampleFit(
        found.terms,
        [notice.code for notice in found.notices],
        predictions[: len(held_out)],
        predictions[len(held_out) :],
    )


def fit_methods(
    train: Dataset, config: StudyConfig, names: list[str], progress: bool = False
) -> dict[str, MethodRun]:
    """With `progress`, a bar counts the fits while standard error is a terminal."""
    with workers(config.compute, train) as mapper:
        return {name: _fit_method(train, config, name, mapper, progress) for name in names}


def _fit_method(
    train: Dataset, config: StudyConfig, name: str, mapper: Mapper, progress: bool
) -> MethodRun:
    options, count = (
        config.methods[name],
        sum(1 for _ in resamples(train, config.resampling, config.seed)),
    )
    title = f"{name} ({config.run.index(name) + 1} of {len(config.run)})"
    with tqdm(
        desc=title, total=1 + count, unit="fit", leave=False, disable=not progress or None
    ) as bar:
        try:
            with confined(config.compute.workers):
                selection = run_method(
                    name, options.for_final_fit(), make_design(train), config.seed
                )
        except NotApplicableError as error:
            return MethodRun(None, reason=str(error))
        bar.update()
        tasks = [
            (train, name, options, config.resampling, config.seed, index) for index in range(count)
        ]
        # Two resamples show how long the rest will take, which decides only where they run.
        fits, seconds = [], train.values.size * 1e-7
        for some in (tasks[:2], tasks[2:]):
            began = time.perf_counter()
            for fit in mapper(fit_resample, some, seconds):
                fits.append(fit)
                bar.update()
            seconds = (time.perf_counter() - began) / 2
    if reasons := [fit for fit in fits if isinstance(fit, str)]:
        return MethodRun(None, reason=reasons[0])
    return MethodRun(selection, fits)
