"""A genetic algorithm with one gene per term (Holland, 1975).

A population repeats itself, so fitness is remembered, and a generation's new subsets are fitted
together, starting from the best subset so far.
"""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fewfit.design.matrix import Design
from fewfit.engine.fitting import Fit
from fewfit.engine.fold_fits import fold_fitters
from fewfit.engine.folds import Folds
from fewfit.engine.metrics import Ranking, confusion, f1_score
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.engine.weighting import weights_at
from fewfit.errors import NotApplicableError
from fewfit.methods import stepwise
from fewfit.methods._options import MOST_INNER_FOLDS, FoldIds, LimitOptions
from fewfit.methods._refit import selection_of
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice

# A new anchor costs a Hessian, which pays once the best subset's AIC has moved this far.
ANCHOR_GAIN = 4
# With more terms, a random population ends far behind a stepwise search, so it starts from one.
MOST_TERMS_FROM_RANDOM = 100
SEEDED_PATIENCE = 10


class Options(LimitOptions):
    fitness: Literal["aic", "bic", "f1", "auc", "adj_r2", "cv"] = "aic"
    """aic, bic or cv (cross-validated deviance); f1 or auc for logistic; adj_r2 for linear."""
    popsize: int = Field(50, ge=2, le=100_000)
    """Subsets per generation."""
    generations: int = Field(100, ge=1, le=100_000)
    """The most generations."""
    crossover: float = Field(0.5, ge=0, le=1)
    """The chance that two parents swap genes."""
    mutation: float = Field(0.01, ge=0, le=1)
    """The chance that each gene flips."""
    elitism: int = Field(2, ge=0)
    """The best subsets that survive unchanged."""
    selection: Literal["rank", "tournament", "roulette"] = "rank"
    """How parents are drawn: rank, tournament or roulette."""
    patience: int | None = Field(None, ge=1)
    """Stop after this many generations without a gain. Unset: 10 with over 100 terms, else no limit."""
    budget: float = Field(60, gt=0)
    """Stop after this much work, in billions of multiply-adds."""
    folds: int = Field(5, ge=2, le=MOST_INNER_FOLDS)
    """Folds for the cv fitness."""
    fold_ids: FoldIds = None
    """A fold number per training row, in place of random folds."""

    @model_validator(mode="after")
    def _room_for_children(self) -> Self:
        if self.elitism >= self.popsize:
            raise ValueError("elitism must be smaller than popsize.")
        return self


class Judge:
    """Gives each subset a loss: its fitness, with the sign that makes lower better."""

    def __init__(self, design: Design, fitness: str, folds: Folds | None) -> None:
        problem, self._shift = design.problem, design.dataset.shift
        self._weights = weights_at(design.dataset.population, design.rows)
        if fitness in ("f1", "auc") and not problem.family.has_classes:
            raise NotApplicableError(
                f"The fitness '{fitness}' is for logistic models. Use aic or adj_r2."
            )
        self.scorer = Scorer(problem, fitness if fitness in ("bic", "adj_r2") else "aic")
        self.sign = -1 if fitness in ("f1", "auc", "adj_r2") else 1
        self._fitness, self._losses = fitness, dict[bytes, float]()
        self._folds = list(fold_fitters(problem, folds)) if folds else []
        self._anchor = self.scorer.smallest_fit()

    @property
    def work(self) -> float:
        return self.scorer.fitter.work + sum(fold.fitter.work for fold in self._folds)

    @property
    def subsets_tried(self) -> int:
        return len(self._losses)

    def losses(self, population: np.ndarray) -> np.ndarray:
        keys = population.view(f"V{population.shape[1]}").ravel().tolist()
        new = {key: row for row, key in enumerate(keys) if key not in self._losses}
        if new:
            subsets = list(population[list(new.values())])
            self._losses.update(zip(new, self._measure(subsets).tolist(), strict=True))
        return np.array([self._losses[key] for key in keys])

    def _measure(self, subsets: list[np.ndarray]) -> np.ndarray:
        scorer, problem = self.scorer, self.scorer.problem
        if self._fitness == "cv":
            total = np.zeros(len(subsets))
            for fold in self._folds:
                fits = fold.fitter.fit_many(subsets, fold.fitter.fit(subsets[0]))
                total += [fold.held_out_deviance(fit) for fit in fits]
            return total / sum(fold.rest.total for fold in self._folds)
        fits = scorer.fitter.fit_many(subsets, self._anchor)
        scores = scorer.criterion(
            np.array([fit.deviance for fit in fits]), np.array([fit.size for fit in fits])
        )
        if scores.min() < scorer.score(self._anchor) - ANCHOR_GAIN:
            self._anchor = fits[scores.argmin()]
        if self._fitness in ("f1", "auc"):
            return -np.array([self._training_metric(fit, problem) for fit in fits])
        return self.sign * scorer.criterion.shown(scores)

    def _training_metric(self, fit: Fit, problem: Problem) -> float:
        eta = self.scorer.fitter.predictor(fit, problem.table)
        self.scorer.fitter.work += problem.rows * (fit.size if self._fitness == "f1" else 500)
        if self._fitness == "auc":
            return Ranking.of(problem.y, eta, self._weights).auc()
        called = eta >= -self._shift
        if self._weights is not None:
            _, fp, fn, tp = confusion(problem.y, called, self._weights)
            return float(f1_score(tp, tp + fp, tp + fn))
        hits = np.count_nonzero(called & problem.events)
        return float(f1_score(hits, np.count_nonzero(called), np.count_nonzero(problem.events)))


def _parents(losses: np.ndarray, count: int, scheme: str, rng: np.random.Generator) -> np.ndarray:
    """Draw positions in a population that is sorted best first."""
    size = len(losses)
    if scheme == "tournament":
        return rng.integers(size, size=(3, count)).min(axis=0)
    if scheme == "rank":
        weights = np.arange(size, 0, -1.0)
    else:
        weights = losses[-1] - losses + (losses[-1] - losses[0]) / size + 1e-300
    edges = weights.cumsum()
    return edges.searchsorted(rng.random(count) * edges[-1])


def _breed(
    population: np.ndarray, losses: np.ndarray, options: Options, rng: np.random.Generator
) -> np.ndarray:
    """The elite, then children by uniform crossover and mutation."""
    size, genes = population.shape
    pairs = (size - options.elitism + 1) // 2
    parents = population[_parents(losses, 2 * pairs, options.selection, rng)].reshape(
        2, pairs, genes
    )
    swapped = (rng.random((pairs, genes)) < 0.5) & (rng.random((pairs, 1)) < options.crossover)
    children = (parents ^ (swapped & (parents[0] ^ parents[1]))).reshape(-1, genes)
    children ^= rng.random(children.shape) < options.mutation
    return np.concatenate([population[: options.elitism], children])[:size]


def _repair(population: np.ndarray, scorer: Scorer, rng: np.random.Generator) -> None:
    """Put the forced terms in, and take out random others beyond a limit, and any that lack their parts."""
    problem = scorer.problem
    population |= problem.forced
    if problem.wide or scorer.most_variables < problem.term_count:
        alone = ~np.isin(np.arange(problem.term_count), problem.hierarchy[:, 0])
        for subset in population:
            order = rng.permutation((subset & ~problem.forced).nonzero()[0])
            room = problem.size_cap - problem.width_of(problem.forced)
            too_many = alone[order] & (
                alone[order].cumsum() + problem.forced.sum() > scorer.most_variables
            )
            subset[order[(problem.widths[order].cumsum() > room) | too_many]] = False
    for term, required in problem.hierarchy.tolist():
        population[:, term] &= population[:, required]


def _first_population(design: Design, options: Options, rng: np.random.Generator) -> np.ndarray:
    problem = design.problem
    draws = rng.random((options.popsize, problem.term_count))
    if problem.term_count <= MOST_TERMS_FROM_RANDOM:
        return draws < 0.5 * problem.size_cap / len(problem.X)
    forward = stepwise.Options(
        kind="stepwise", direction="forward", max_variables=options.max_variables,
        criterion=options.fitness if options.fitness in ("bic", "adj_r2") else "aic",
    )  # fmt: skip
    forward.check(problem)
    draws[0] = 1
    return stepwise.walk_of(design, forward)[1].fits[-1].terms ^ (draws < options.mutation)


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    folds = design.folds(options.folds, options.fold_ids, rng) if options.fitness == "cv" else None
    problem, judge = design.problem, Judge(design, options.fitness, folds)
    scorer = judge.scorer.limit_to(options.max_variables)
    population = _first_population(design, options, rng)
    patience = options.patience or SEEDED_PATIENCE * (problem.term_count > MOST_TERMS_FROM_RANDOM)
    best, best_key, best_generation = problem.forced, (np.inf, 0), 0
    history, notices, stopped = [], [], "it reached the last generation"
    for generation in range(1, options.generations + 1):
        _repair(population, scorer, rng)
        # Ties go to fewer terms.
        losses, sizes = judge.losses(population), population.sum(axis=1)
        order = np.lexsort((sizes, losses))
        population, losses = population[order], losses[order]
        if (key := (losses[0], sizes[order[0]])) < best_key:
            best, best_key, best_generation = population[0], key, generation
        history.append((best_key[0], losses.sum() / len(losses), best_key[1], judge.subsets_tried))
        if patience and generation - best_generation >= patience:
            stopped = f"{patience} generations brought no gain"
            break
        if judge.work > options.budget * 1e9 and generation < options.generations:
            stopped = "the work budget ran out"
            text = f"The work budget stopped the search after {generation} generations."
            notices.append(Notice(Code.BUDGET, f"{text} Raise budget to go on."))
            break
        population = _breed(population, losses, options, rng)

    bests, means, term_counts, tried = np.array(history).T
    generations = {
        "generation": np.arange(1, len(history) + 1), "best": judge.sign * bests, "mean": judge.sign * means,
        "terms": term_counts.astype(int), "subsets_tried": tried.astype(int),
    }  # fmt: skip
    return selection_of(
        design, judge.scorer, judge.scorer.fitter.fit(best),
        criterion=options.fitness, score=float(judge.sign * best_key[0]),
        details={"stopped": stopped, "best_generation": best_generation, "fits": judge.subsets_tried},
        tables={"generations": generations}, notices=notices,
    )  # fmt: skip
