"""The select step: one method on the training rows, and again, whole, in every resample."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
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
from fewfit.model.selection import Selection
from fewfit.study.config import StudyConfig
from fewfit.study.records import MethodRun, ResampleFit
from fewfit.study.resampling import resamples
from fewfit.study.workers import Pool, workers

# Every resample's model scores this many training rows, to count the decisions that flip.
PROBE_ROWS = 2000

Methods = dict[str, MethodOptions]


def probe_rows(train: Dataset) -> np.ndarray:
    return spread_rows(len(train), PROBE_ROWS if train.family.has_classes else 0)


def fit_on(
    train: Dataset, methods: Methods, seed: int, index: int, rows: Resample | None, threads: int | None,
    on_fit: Callable[[str], None] | None,
) -> dict[str, Selection | ResampleFit | str]:  # fmt: skip
    """Each method's fit on resample `index`, or with 0 on all rows, or why there is none.

    The methods share one design.
    """
    design = cache(partial(make_design, train, rows[0] if rows else None))

    def fit(name: str) -> Selection | ResampleFit | str:
        options = methods[name] if rows else methods[name].for_final_fit()
        try:
            with confined(threads):
                found = run_method(name, options, design(), seed, index)
        except NotApplicableError as error:
            return f"In resample {index}: {error}" if rows else str(error)
        finally:
            if on_fit:
                on_fit(name)
        if rows is None:
            return found
        predictions = found.fitted.predict_rows(train, np.concatenate([rows[1], probe_rows(train)]))
        codes = [each.code for each in found.notices]
        return ResampleFit(found.terms, codes, *np.split(predictions, [len(rows[1])]))

    return {name: fit(name) for name in methods}


def _shares(methods: Methods, apart: bool) -> list[Methods]:
    """Methods of one kind share most work, so they stay together."""
    kinds = defaultdict[str, Methods](dict)
    for name, options in methods.items():
        kinds[options.kind if apart else ""][name] = options
    return list(kinds.values())


def _run_of(fits: list[Selection | ResampleFit | str]) -> MethodRun:
    reasons = [fit for fit in fits if isinstance(fit, str)]
    if reasons or not isinstance(fits[0], Selection):
        return MethodRun(None, reason=reasons[0])
    return MethodRun(fits[0], [fit for fit in fits if isinstance(fit, ResampleFit)])


def fit_methods(
    train: Dataset, config: StudyConfig, names: list[str], progress: bool = False
) -> dict[str, MethodRun]:
    """With `progress`, a bar counts the fits while standard error is a terminal."""
    methods, compute = {name: config.methods[name] for name in names}, config.compute
    count = 1 + sum(1 for _ in resamples(train, config.resampling, config.seed))
    bar = tqdm(total=len(names) * count, unit="fit", leave=False, disable=not progress or None)
    pool = Pool.suited_to(compute, train.values.size * (count > 1), len(names) * count)
    # Without resamples, the cores are free for a method's own threads.
    threads = 1 if count > 1 else compute.workers

    def count_fit(name: str) -> None:
        bar.set_description(name, refresh=False)
        bar.update()

    # Other processes cannot reach the bar, so their fits count when they return.
    on_fit = count_fit if pool.backend == "threading" else None

    def tasks() -> Iterator[tuple[object, ...]]:
        every = itertools.chain([None], resamples(train, config.resampling, config.seed))
        for index, rows in enumerate(every):
            # The last ones come in parts, so that the workers finish together.
            for share in _shares(methods, apart=index > count - pool.size):
                yield train, share, config.seed, index, rows, threads, on_fit

    found: dict[str, list[Selection | ResampleFit | str]] = {name: [] for name in names}
    with workers(compute.scheduler, train), bar:
        for fits in pool.map(fit_on, tasks()):
            for name, fit in fits.items():
                found[name].append(fit)
                if not on_fit:
                    count_fit(name)
    return {name: _run_of(fits) for name, fits in found.items()}
