"""The scorer that every subset search asks: it owns the criterion, the memo and forced terms."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fewfit.engine.criteria import TIE, AdjustedR2, Cp, Criterion
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.moves import NewtonSteps
from fewfit.engine.problem import Problem
from fewfit.errors import NotApplicableError

# Ranks moves by (deviance, size). Lower is better, and it must not fall as either one rises.
MoveKey = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Moves:
    """Every move open to a model. Where `fitted` is false, `deviances` holds a lower bound."""

    terms: np.ndarray
    sizes: np.ndarray
    deviances: np.ndarray
    fitted: np.ndarray
    keys: np.ndarray
    winner: int | None = None
    fit: Fit | None = None


class Scorer:
    def __init__(self, problem: Problem, criterion: str = "aic", penalty: float | None = None):
        self.problem, self.fitter = problem, Fitter(problem)
        if problem.width_of(problem.forced) >= problem.rows:
            raise NotApplicableError("The forced variables need more rows. Force fewer of them.")
        self.criterion = self.criterion_named(criterion, penalty)
        self.most_variables = problem.term_count
        self._floors = np.zeros(problem.term_count)
        self._floors_from: Fit | None = None

    def criterion_named(self, name: str, penalty: float | None = None) -> Criterion:
        family, rows = self.problem.family, self.problem.total
        if penalty is not None:
            return Criterion(name, family, rows, penalty)
        if name not in family.criteria:
            raise NotApplicableError(f"'{name}' is for linear models. Use aic or bic.")
        if name == "cp":
            full = self.full_fit()
            return Cp(name, family, rows, 2.0, family.dispersion(full.deviance, rows - full.size))
        if name == "adj_r2":
            return AdjustedR2(name, family, rows, 0.0, self.fitter.null_deviance / (rows - 1))
        return Criterion(name, family, rows, math.log(rows) if name == "bic" else 2.0)

    def limit_to(self, variables: int | None) -> "Scorer":
        self.most_variables = min(variables or self.most_variables, self.most_variables)
        return self

    @property
    def restricted(self) -> bool:
        return bool(len(self.problem.hierarchy)) or self.most_variables < self.problem.term_count

    def allows(self, terms: np.ndarray) -> bool:
        return not self.restricted or (
            self.problem.variable_count(terms) <= self.most_variables
            and bool((self.problem.with_required(terms) == terms).all())
        )

    def _open(self, fit: Fit, terms: np.ndarray) -> np.ndarray:
        return (terms & ~self.problem.blocked(fit.terms) if self.restricted else terms).nonzero()[0]

    def score(self, fit: Fit) -> float:
        return float(self.criterion(fit.deviance, fit.size))

    def smallest_fit(self) -> Fit:
        return self.fitter.fit(self.problem.forced)

    def full_fit(self) -> Fit:
        problem = self.problem
        if problem.wide:
            raise NotApplicableError(
                f"It needs the full model, whose {len(problem.X):,} coefficients cannot be fitted "
                f"on {problem.rows:,} rows. Use forward, ga or a penalised method."
            )
        return self.fitter.fit(np.ones(problem.term_count, bool))

    def neighbour(self, fit: Fit, term: int) -> np.ndarray:
        terms = fit.terms.copy()
        terms[term] = not terms[term]
        return terms

    def removals(self, fit: Fit) -> np.ndarray:
        return self._open(fit, fit.terms & ~self.problem.forced)

    def additions(self, fit: Fit) -> np.ndarray:
        problem = self.problem
        room = problem.size_cap - fit.size if problem.wide else len(problem.X)
        terms = self._open(fit, ~fit.terms & (problem.widths <= room))
        if self.restricted and problem.variable_count(fit.terms) >= self.most_variables:
            return np.intersect1d(terms, problem.hierarchy[:, 0])
        return terms

    def best_move(
        self, fit: Fit, terms: np.ndarray, key: MoveKey, limit: float, fit_all: bool = False
    ) -> Moves:
        """Find the move with the lowest key below `limit`, fitting only those that might be it.

        `terms` lists removals first. Among tied moves the first listed wins.
        """
        leaving = fit.terms[terms]
        split = int(leaving.sum())
        widths = self.problem.widths[terms]
        sizes = fit.size + np.where(leaving, -widths, widths)
        deviances = self._inherited_floors(fit)[terms]
        deviances[:split] = np.maximum(deviances[:split], fit.deviance)
        # Additions go first, since their products hold the Hessian that removals need.
        parts = [(split, len(terms), False), (0, split, True)]
        steps = [
            (a, b, NewtonSteps(self.fitter, fit, terms[a:b], out)) for a, b, out in parts if b > a
        ]
        estimates, usable = np.full(len(terms), fit.deviance), np.empty(len(terms), bool)
        for first, stop, step in steps:
            estimates[first:stop] += step.changes
            usable[first:stop] = step.usable
        for index in (~usable & self.problem.entangled[terms]).nonzero()[0]:
            sizes[index] = len(self.problem.independent(self.neighbour(fit, terms[index])))
        guesses = key(np.maximum(estimates, deviances), sizes)
        moves = Moves(terms, sizes, deviances, np.zeros(len(terms), bool), key(deviances, sizes))

        if fit_all:
            self._try(fit, moves, np.arange(len(terms)), key, limit)
        elif len(terms) and guesses.min() < limit:
            self._try(fit, moves, guesses.argmin(0, keepdims=True), key, limit)
        open_moves = _contenders(moves, limit) & usable
        for first, stop, step in steps:
            chosen = open_moves[first:stop].nonzero()[0]
            if len(chosen):
                at = first + chosen
                deviances[at] = np.maximum(deviances[at], step.bounds(chosen))
        moves.keys = key(deviances, sizes)
        batch = 1 if self.fitter.separated(fit) else 4
        while len(waiting := _contenders(moves, limit).nonzero()[0]):
            likeliest = waiting[guesses[waiting].argsort(kind="stable")[:batch]]
            self._try(fit, moves, likeliest, key, limit)
            batch *= 2
        self._floors[terms] = deviances
        return moves

    def _try(self, fit: Fit, moves: Moves, chosen: np.ndarray, key: MoveKey, limit: float) -> None:
        fits = self.fitter.fit_many(
            [self.neighbour(fit, term) for term in moves.terms[chosen]], fit
        )
        moves.deviances[chosen] = [each.deviance for each in fits]
        moves.sizes[chosen] = [each.size for each in fits]
        moves.fitted[chosen] = True
        moves.keys = key(moves.deviances, moves.sizes)
        known = np.where(moves.fitted & (moves.keys < limit), moves.keys, np.inf)
        if len(known) and (lowest := known.min()) < np.inf:
            moves.winner = int((known <= lowest + TIE).argmax())
            moves.fit = self.fitter.fit(self.neighbour(fit, moves.terms[moves.winner]))

    def _inherited_floors(self, fit: Fit) -> np.ndarray:
        """Deviance only rises as terms leave, so a larger model's bounds on its moves still hold."""
        earlier, self._floors_from = self._floors_from, fit
        if earlier is None or (fit.terms & ~earlier.terms).any():
            self._floors[:] = 0
        else:
            self._floors[earlier.terms & ~fit.terms] = earlier.deviance
        return self._floors


def _contenders(moves: Moves, limit: float) -> np.ndarray:
    """The unfitted moves whose bounds leave them a chance."""
    waiting = ~moves.fitted & (moves.keys < limit)
    if moves.winner is not None:
        best = moves.keys[moves.winner]
        waiting[: moves.winner] &= moves.keys[: moves.winner] <= best + TIE
        waiting[moves.winner :] &= moves.keys[moves.winner :] < best - TIE
    return waiting
