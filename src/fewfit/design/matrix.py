"""A design: some training rows, their encoding, and the regression problem that results."""

from dataclasses import dataclass

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.data.splits import make_folds
from fewfit.design.encoding import RARE, Encoding, learn_encoding
from fewfit.engine.folds import Folds
from fewfit.engine.problem import Problem
from fewfit.errors import FewfitError, NotApplicableError, listing


@dataclass(frozen=True, eq=False)
class Design:
    """`rows` are positions in `dataset`, and may repeat. Term t is `encoding.variables[t]`.

    `wild` names the variables that have wild cells.
    """

    dataset: Dataset
    rows: np.ndarray
    encoding: Encoding
    problem: Problem
    notes: list[str]
    wild: list[str]

    @property
    def terms(self) -> list[str]:
        return self.encoding.names

    def folds(self, count: int, given: list[int] | None, rng: np.random.Generator) -> Folds:
        """Inner folds of these rows. `given` numbers a fold for every row of the dataset."""
        if given is None:
            return make_folds(self.dataset, self.rows, count, rng)
        if len(given) != len(self.dataset):
            raise FewfitError(
                f"fold_ids has {len(given):,} entries for {len(self.dataset):,} training rows."
            )
        folds = Folds(np.unique(np.array(given)[self.rows], return_inverse=True)[1])
        if any(len(np.unique(self.problem.y[train])) < 2 for train, _ in folds):
            raise NotApplicableError(
                "fold_ids leaves a fold without two values of the target to train on."
            )
        return folds


def make_design(dataset: Dataset, rows: np.ndarray | None = None) -> Design:
    """Encode some rows, dropping the variables that are constant or redundant on them."""
    y = dataset.y if rows is None else dataset.y[rows]
    if len(y) < 3 or y.min() == y.max():
        raise NotApplicableError(
            f"Nothing can be learned from {len(y)} training row(s) with {len(np.unique(y))} value(s) "
            f"of '{dataset.target.name}'. At least 3 rows and 2 values are needed."
        )
    encoding, X, constant, wild = learn_encoding(dataset, rows)
    notes = [f"Left out '{name}': it is constant on the training rows." for name in constant]
    forced = set(dataset.forced)
    is_forced = np.array([name in forced for name in encoding.names], bool)
    wild_rows = np.any([*wild.values()], axis=0) if wild else None
    problem = Problem(X, y, dataset.target.logistic, encoding.starts, is_forced, wild_rows)
    if repeats := _redundant_terms(problem):
        for term, sources in repeats.items():
            others = listing(f"'{encoding.names[source]}'" for source in sources)
            notes.append(f"Left out '{encoding.names[term]}': it repeats {others}.")
        kept = ~np.isin(np.arange(problem.term_count), list(repeats))
        encoding, problem = encoding.only(kept), problem.on_terms(kept)
    for variable in encoding.variables:
        pairs = zip(variable.levels, variable.counts, strict=True)
        if rare := [level or "missing" for level, count in pairs if count < RARE]:
            notes.append(
                f"'{variable.name}' has levels with fewer than {RARE} training rows: {listing(rare)}. "
                "They keep their own coefficients, and their rows are flagged when scored."
            )
    return Design(
        dataset, np.arange(len(y)) if rows is None else rows, encoding, problem, notes, list(wild)
    )


def _redundant_terms(problem: Problem) -> dict[int, list[int]]:
    """The terms that add nothing to earlier ones, with those. Forced terms count as earliest."""
    if problem.wide:
        return _duplicated_terms(problem)
    if not problem.repeats:
        return {}
    owners, repeats = problem.owners, problem.repeats
    if problem.forced.any():
        order = np.argsort(~np.append(True, problem.forced[owners[1:]]), kind="stable")
        owners, repeats = owners[order], problem.repeats_among(order)
    found: dict[int, list[np.ndarray]] = {}
    for column, weights in repeats.items():
        found.setdefault(int(owners[column]), []).append(owners[weights != 0])
    return {
        term: sorted(set(np.concatenate(sources).tolist()) - {-1})
        for term, sources in found.items()
        if len(sources) == problem.widths[term]
    }


def _duplicated_terms(problem: Problem) -> dict[int, list[int]]:
    """In a wide table every column depends on others, so only copies (up to sign) are dropped."""
    probes = np.random.default_rng(0).standard_normal((problem.rows, 3))
    prints = np.abs(problem.X @ probes).round(6)
    first: dict[bytes, int] = {}
    copies = {}
    for term in np.argsort(~problem.forced, kind="stable").tolist():
        original = first.setdefault(
            prints[problem.starts[term] : problem.starts[term + 1]].tobytes(), term
        )
        if original != term:
            pair = np.isin(np.arange(problem.term_count), [original, term])
            if len(problem.independent(pair)) == 1 + problem.widths[term]:
                copies[term] = [original]
    return copies
