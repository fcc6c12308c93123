"""Stepwise walks: by a criterion, as R's `step` does, or by p-values."""

import math
from dataclasses import dataclass, field

import numpy as np

from fewfit.engine.criteria import TIE
from fewfit.engine.fitting import Fit
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Moves, Scorer
from fewfit.errors import NotApplicableError
from fewfit.limits import MOST_WALK_WORK


@dataclass
class Walk:
    """`fits[i + 1]` follows `fits[i]` by moving term `moved[i]`; `tables` pairs a step with its moves."""

    fits: list[Fit]
    moved: list[int] = field(default_factory=list)
    log_p: list[float] = field(default_factory=list)
    tables: list[tuple[int, Moves]] = field(default_factory=list)
    stopped: str = ""
    capped: bool = False

    def stop(self, reason: str, capped: bool = False) -> "Walk":
        self.stopped, self.capped = "the model reached the size cap" if capped else reason, capped
        return self

    def take(self, term: int, fit: Fit) -> None:
        self.moved.append(int(term))
        self.fits.append(fit)


def check_length(problem: Problem, steps: float, size: float) -> None:
    """Refuse a walk of about so many steps among models of this size, if it would take too long.

    Each step inverts a Hessian and, unless the deviance is quadratic, reads the rows for many candidates.
    """
    on_rows = 0 if problem.family.quadratic else problem.rows * problem.term_count / 3
    if steps * size * (size**2 + on_rows) > MOST_WALK_WORK:
        raise NotApplicableError(
            f"A stepwise search among {problem.term_count:,} terms on {problem.rows:,} rows would take "
            "too long. Use forward with max_variables, lasso or additive, or exclude some variables."
        )


def _drop_redundant(scorer: Scorer, walk: Walk) -> bool:
    """Drop the last term whose removal leaves the rank unchanged, if there is one."""
    fit, problem = walk.fits[-1], scorer.problem
    if fit.size < problem.width_of(fit.terms):
        for term in scorer.removals(fit)[::-1]:
            terms = scorer.neighbour(fit, term)
            if problem.entangled[term] and len(problem.independent(terms)) == fit.size:
                walk.take(term, scorer.fitter.fit(terms, fit))
                return True
    return False


def _capped(scorer: Scorer, fit: Fit, add: bool) -> bool:
    return add and scorer.problem.wide and not fit.terms.all() and not len(scorer.additions(fit))


def _within_limit(scorer: Scorer, start: Fit) -> Walk:
    """A start with too many variables first makes the least harmful removals."""
    walk = Walk([start])
    while not scorer.allows((fit := walk.fits[-1]).terms):
        moves = scorer.best_move(fit, scorer.removals(fit), scorer.criterion, math.inf)
        assert moves.fit is not None and moves.winner is not None
        walk.tables.append((len(walk.moved), moves))
        walk.take(moves.terms[moves.winner], moves.fit)
    return walk


def walk_by_criterion(
    scorer: Scorer, start: Fit, add: bool, remove: bool, fit_all: bool = False
) -> Walk:
    """Take the best move until none improves the criterion."""
    walk = _within_limit(scorer, start)
    while True:
        if remove and _drop_redundant(scorer, walk):
            continue
        fit = walk.fits[-1]
        kinds = [scorer.removals(fit)] * remove + [scorer.additions(fit)] * add
        terms = np.concatenate(kinds)
        moves = scorer.best_move(fit, terms, scorer.criterion, scorer.score(fit) - TIE, fit_all)
        walk.tables.append((len(walk.moved), moves))
        if moves.fit is None or moves.winner is None:
            reason = "no move improves the criterion" if len(terms) else "no move is left"
            return walk.stop(reason, _capped(scorer, fit, add))
        walk.take(terms[moves.winner], moves.fit)


def _tested_move(scorer: Scorer, fit: Fit, removal: bool, level: float, fit_all: bool) -> Moves:
    """The term with the largest p above `level`, or the outsider with the smallest p below it."""
    rows, log_p_value = scorer.problem.total, scorer.problem.family.log_p_value

    def key(deviances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        if removal:
            return -log_p_value(deviances, fit.deviance, fit.size - sizes, rows - fit.size)
        return log_p_value(fit.deviance, deviances, sizes - fit.size, rows - sizes)

    terms = scorer.removals(fit) if removal else scorer.additions(fit)
    return scorer.best_move(fit, terms, key, math.log(level) * (-1 if removal else 1), fit_all)


def walk_by_p_value(
    scorer: Scorer, start: Fit, enter: float | None, leave: float | None, fit_all: bool = False
) -> Walk:
    """Each round drops the weakest term or else adds the strongest. No model is visited twice."""
    walk = _within_limit(scorer, start)
    walk.log_p = [math.nan] * len(walk.moved)
    visited = {walk.fits[-1].terms.tobytes()}
    tests = [(removal, level) for removal, level in ((True, leave), (False, enter)) if level]
    while True:
        fit = walk.fits[-1]
        for removal, level in tests:
            moves = _tested_move(scorer, fit, removal, level, fit_all)
            walk.tables.append((len(walk.moved), moves))
            if moves.fit is not None:
                break
        if moves.fit is None or moves.winner is None:
            return walk.stop("no term passes its test", _capped(scorer, fit, enter is not None))
        if moves.fit.terms.tobytes() in visited:
            return walk.stop("the next move would return to an earlier model")
        visited.add(moves.fit.terms.tobytes())
        walk.log_p.append(-abs(float(moves.keys[moves.winner])))
        walk.take(moves.terms[moves.winner], moves.fit)
