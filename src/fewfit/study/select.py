"""The select step: one method on the training rows, and again, whole, in every resample."""

import itertools
import time
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from tqdm import tqdm

from fewfit.data.dataset import Dataset, spread_rows
from fewfit.data.splits import Resample
from fewfit.design.matrix import make_design
from fewfit.engine.threads import confined
from fewfit.errors import NotApplicableError
from fewfit.methods import MethodOptions
from fewfit.methods._run import run_method
from fewfit.study.config import StudyConfig
from fewfit.study.records import MethodRun, ResampleFit
from fewfit.study.resampling import resamples
from fewfit.study.workers import workers

# Every resample's model scores this many training rows, to count the decisions that flip.
PROBE_ROWS = 2000


def probe_rows(train: Dataset) -> np.ndarray:
    return spread_rows(len(train), PROBE_ROWS if train.family.has_classes else 0)


def fit_resample(
    train: Dataset,
    methods: dict[str, MethodOptions],
    seed: int,
    index: int,
    rows: Resample,
    on_fit: Callable[[], object] | None,
) -> dict[str, ResampleFit | str]:
    """Each method's fit on one resample, or why there is none. They share its design."""
    fitting, held_out = rows
    scored = np.concatenate([held_out, probe_rows(train)])
    design = cache(partial(make_design, train, fitting))

    def fit(name: str) -> ResampleFit | str:
        try:
            with confined():
                found = run_method(name, methods[name], design(), seed, index + 1)
        except NotApplicableError as error:
            return f"In resample {index + 1}: {error}"
        finally:
            if on_fit:
                on_fit()
        predictions, codes = (
            found.fitted.predict_rows(train, scored),
            [each.code for each in found.notices],
        )
        return ResampleFit(
            found.terms, codes, predictions[: len(held_out)], predictions[len(held_out) :]
        )

    return {name: fit(name) for name in methods}


def _final_fits(
    train: Dataset, config: StudyConfig, names: list[str], bar: tqdm
) -> dict[str, MethodRun]:
    runs, design = {}, cache(partial(make_design, train))
    for name in names:
        bar.set_description(name)
        try:
            with confined(config.compute.workers):
                runs[name] = MethodRun(
                    run_method(name, config.methods[name].for_final_fit(), design(), config.seed)
                )
        except NotApplicableError as error:
            runs[name] = MethodRun(None, reason=str(error))
        bar.update()
    return runs


def fit_methods(
    train: Dataset, config: StudyConfig, names: list[str], progress: bool = False
) -> dict[str, MethodRun]:
    """With `progress`, a bar counts the fits while standard error is a terminal."""
    count = sum(1 for _ in resamples(train, config.resampling, config.seed))
    bar = tqdm(
        total=len(names) * (1 + count), unit="fit", leave=False, disable=not progress or None
    )
    with workers(config.compute, train) as mapper, bar:
        runs = _final_fits(train, config, names, bar)
        methods = {name: config.methods[name] for name, run in runs.items() if run.selection}
        # A cluster's workers cannot reach the bar, so their fits count when they return.
        on_fit = None if config.compute.scheduler else bar.update
        tasks = (
            (train, methods, config.seed, index, rows, on_fit)
            for index, rows in enumerate(resamples(train, config.resampling, config.seed))
        )
        bar.set_description("resamples")
        # Two resamples show how long a fit takes, which decides only where the rest run.
        found, seconds = list[dict[str, ResampleFit | str]](), train.values.size * 1e-7
        for some in (itertools.islice(tasks, 2), tasks) if methods else ():
            began = time.perf_counter()
            for fits in mapper(fit_resample, some, seconds):
                found.append(fits)
                bar.update(len(names) - (len(methods) if on_fit else 0))
            seconds = (time.perf_counter() - began) / 2 / len(methods)
    for name in methods:
        own = [fits[name] for fits in found]
        reasons = [fit for fit in own if isinstance(fit, str)]
        runs[name] = (
            MethodRun(None, reason=reasons[0])
            if reasons
            else MethodRun(runs[name].selection, [fit for fit in own if not isinstance(fit, str)])
        )
    return runs
