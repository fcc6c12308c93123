"""A design: some training rows, their encoding, and the regression problem that results."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.data.splits import make_folds
from fewfit.design.encoding import Encoding
from fewfit.engine.folds import Folds
from fewfit.engine.problem import Problem
from fewfit.engine.weighting import as_mass, weights_at
from fewfit.errors import FewfitError, NotApplicableError, listing
from fewfit.notices import Notice, left_out


@dataclass(frozen=True, eq=False)
class Design:
    """`rows` are positions in `dataset`, and may repeat. Term t is `encoding.terms[t]`.

    `wild` names the variables that have wild cells. In `shared`, a method may leave work that
    another would repeat exactly.
    """

    dataset: Dataset
    rows: np.ndarray
    encoding: Encoding
    problem: Problem
    notices: list[Notice]
    wild: list[str]
    shared: dict[Any, Any] = field(default_factory=dict)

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
    y = dataset.response if rows is None else dataset.response[rows]
    if len(y) < 3 or y.min() == y.max():
        raise NotApplicableError(
            f"Nothing can be learned from {len(y)} training row(s) with {len(np.unique(y))} value(s) "
            f"of '{dataset.target.name}'. At least 3 rows and 2 values are needed."
        )
    encoding = Encoding.learn(dataset, rows)
    varies = encoding.supported(np.array([any(term.scales) for term in encoding.terms], bool))
    notes = [
        left_out(name, "is constant on the training rows.") for name in encoding.only(~varies).names
    ]
    encoding, forced = encoding.only(varies), set(dataset.forced)
    wild = {
        term.name: marks
        for term in encoding.terms
        if (marks := term.wild_rows(dataset, rows)) is not None
    }
    problem = Problem(
        encoding.matrix(dataset, rows), y, dataset.family, encoding.starts,
        np.array([name in forced for name in encoding.names], bool),
        np.any([*wild.values()], axis=0) if wild else None, encoding.hierarchy,
        as_mass(y, weights_at(dataset.weights, rows)),
    )  # fmt: skip
    if repeats := _redundant_terms(problem):
        for term, sources in repeats.items():
            others = listing(f"'{encoding.names[source]}'" for source in sources)
            notes.append(left_out(encoding.names[term], f"repeats {others}."))
        kept = encoding.supported(~np.isin(np.arange(problem.term_count), list(repeats)))
        orphans = [
            name
            for term, name in enumerate(encoding.names)
            if not kept[term] and term not in repeats
        ]
        notes += [left_out(name, "needs a variable that is left out.") for name in orphans]
        encoding, problem = encoding.only(kept), problem.on_terms(kept)
    notes += [notice for term in encoding.terms for notice in term.notices()]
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
