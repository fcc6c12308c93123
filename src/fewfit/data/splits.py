"""Holdouts, folds and resamples. Classes are stratified; groups stay whole; time runs forwards."""

from collections.abc import Iterator

import numpy as np

from fewfit.data.dataset import Dataset, renumbered
from fewfit.engine.families import Family
from fewfit.engine.folds import Folds
from fewfit.errors import NotApplicableError

Resample = tuple[np.ndarray, np.ndarray]


def random_holdout(
    y: np.ndarray, family: Family, count: int, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Mark about `count` training rows; exactly that many without groups."""
    units = np.arange(len(y)) if groups is None else groups
    sizes, strata = _describe_units(family.strata(y), units)
    train = np.zeros(len(sizes), bool)
    seen = taken = 0
    for stratum in np.unique(strata):
        order = rng.permutation((strata == stratum).nonzero()[0])
        seen += sizes[order].sum()
        wanted = round(count * seen / len(y)) - taken
        chosen = order[sizes[order].cumsum() - sizes[order] / 2 < wanted]
        train[chosen] = True
        taken += sizes[chosen].sum()
    return train[units]


def time_holdout(times: np.ndarray, count: int) -> np.ndarray:
    """Mark the earliest rows. Rows that share the last training time all train."""
    return times <= np.sort(times)[count - 1]


def _describe_units(classes: np.ndarray | None, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's number of rows, and its stratum: no events, some events, or only events."""
    sizes = np.bincount(units)
    events = np.zeros(len(sizes)) if classes is None else np.bincount(units, classes)
    return sizes, (events > 0).astype(int) + (events == sizes)


def make_folds(dataset: Dataset, rows: np.ndarray, count: int, rng: np.random.Generator) -> Folds:
    """Up to `count` folds of some rows. Copies of one row share a fold, as a group's rows do."""
    classes = dataset.family.strata(dataset.y[rows])
    if dataset.times is not None:
        return _time_folds(classes, dataset.times[rows], count)
    names = rows if dataset.groups is None else dataset.groups[rows]
    units = renumbered(names)
    (sizes, strata), stratified = _describe_units(classes, units), classes is not None
    supply = min((strata > 0).sum(), (strata < 2).sum()) if stratified else len(sizes)
    if supply < 2:
        what = "rows" if dataset.groups is None else "groups"
        counts = (
            f"{(strata > 0).sum()} positive and {(strata < 2).sum()} negative"
            if stratified
            else supply
        )
        raise NotApplicableError(
            f"Cross-validation needs at least two {what}{' of each class' * stratified}, but has {counts}."
        )
    order = rng.permutation(len(sizes))
    order = order[strata[order].astype(np.int8).argsort(kind="stable")]
    ids = np.empty(len(sizes), np.int64)
    ids[order] = np.arange(len(sizes)) % min(count, supply)
    return Folds(ids[units])


def _time_folds(classes: np.ndarray | None, times: np.ndarray, count: int) -> Folds:
    """The earlier half only ever trains. The later half is cut into consecutive folds."""
    ordered = np.sort(times)
    edges = ordered[(np.linspace(0.5, 1, count + 1)[:-1] * len(times)).astype(int)]
    earliest = (
        ordered[0] if classes is None else max(times[classes == each].min() for each in (0, 1))
    )
    edges = np.unique(edges[edges > earliest])
    if len(edges) < 2:
        raise NotApplicableError(
            "Cross-validation in time needs more distinct times, with events early on."
        )
    return Folds(edges.searchsorted(times, side="right"), chained=True)


def bootstrap(dataset: Dataset, count: int, rng: np.random.Generator) -> Iterator[Resample]:
    """Draw rows (or groups) with replacement within each stratum, and score on those left out."""
    rows = np.arange(len(dataset))
    units = rows if dataset.groups is None else np.unique(dataset.groups, return_inverse=True)[1]
    sizes, strata = _describe_units(dataset.family.strata(dataset.y), units)
    pools = [(strata == stratum).nonzero()[0] for stratum in np.unique(strata)]
    if all(len(pool) < 3 for pool in pools):
        raise NotApplicableError("There are too few rows or groups to bootstrap.")
    for _ in range(count):
        copies = np.ones(1, int)
        while copies.all():
            drawn = np.concatenate([rng.choice(pool, len(pool)) for pool in pools])
            copies = np.bincount(drawn, minlength=len(sizes))[units]
        yield rows.repeat(copies), rows[copies == 0]
