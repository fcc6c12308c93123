"""The select step: one method on the training rows, and again, whole, in every resample."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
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
# The final fit, a resample's, or why there is none.
Outcome = Selection | ResampleFit | str


def probe_rows(train: Dataset) -> np.ndarray:
    return spread_rows(len(train), PROBE_ROWS if train.family.has_classes else 0)


class Tally:
    """What threads share: the progress bar, and the first resample in which each method failed."""

    def __init__(self, bar: tqdm) -> None:
        self._bar, self.failures = bar, dict[str, int]()

    def wants(self, name: str, index: int) -> bool:
        return index <= self.failures.get(name, index)

    def count(self, name: str, index: int, fit: Outcome) -> None:
        if isinstance(fit, str):
            self.failures[name] = min(index, self.failures.get(name, index))
        self._bar.set_description(name, refresh=False)
        self._bar.update()


def fit_on(
    train: Dataset, methods: Methods, seed: int, index: int, rows: Resample | None, threads: int | None,
    tally: Tally | None,
) -> tuple[int, dict[str, Outcome]]:  # fmt: skip
    """Fit the methods on resample `index`, or with 0 on all rows. They share one design."""
    design = cache(partial(make_design, train, rows[0] if rows else None))

    def fit(name: str) -> Outcome:
        options = methods[name] if rows else methods[name].for_final_fit()
        try:
            with confined(threads):
                found = run_method(name, options, design(), seed, index)
        except NotApplicableError as error:
            return f"In resample {index}: {error}" if rows else str(error)
        if rows is None:
            return found
        predictions = found.fitted.predict_rows(train, np.concatenate([rows[1], probe_rows(train)]))
        codes = [each.code for each in found.notices]
        return ResampleFit(found.terms, codes, *np.split(predictions, [len(rows[1])]))

    fits = {}
    for name in (name for name in methods if not tally or tally.wants(name, index)):
        fits[name] = fit(name)
        if tally:
            tally.count(name, index, fits[name])
    return index, fits


def _shares(methods: Methods, apart: bool) -> list[Methods]:
    """Methods of one kind share most work, so they stay together."""
    kinds = defaultdict[str, Methods](dict)
    for name, options in methods.items():
        kinds[options.kind if apart else ""][name] = options
    return list(kinds.values())


def _run_of(fits: list[Outcome]) -> MethodRun:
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
    # Other processes cannot reach the tally, so their fits count when they return.
    tally, shared = Tally(bar), pool.backend == "threading"

    def tasks() -> Iterator[tuple[object, ...]]:
        every = itertools.chain([None], resamples(train, config.resampling, config.seed))
        for index, rows in enumerate(every):
            wanted = {name: own for name, own in methods.items() if tally.wants(name, index)}
            # The last ones come in parts, so that the workers finish together.
            for share in _shares(wanted, apart=index > count - pool.size):
                yield train, share, config.seed, index, rows, threads, tally if shared else None

    found: dict[str, list[Outcome]] = {name: [] for name in names}
    with workers(compute.scheduler, train), bar:
        try:
            for index, fits in pool.map(fit_on, tasks()):
                for name, fit in fits.items():
                    found[name].append(fit)
                    if not shared:
                        tally.count(name, index, fit)
        finally:
            tally.failures = dict.fromkeys(names, -1)  # after an interruption, threads stop too
    return {name: _run_of(fits) for name, fits in found.items()}
