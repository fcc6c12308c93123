"""Elastic-net paths with glmnet's conventions, for the full data and every fold at once.

With b_g the coefficients of term g on centred, orthonormalised columns (1/n variances):

    deviance / (2n) + lambda * sum_g f_g (alpha sqrt(df_g) |b_g| + (1 - alpha) |b_g|^2 / (2 s_y))

s_y is the 1/n deviation of y for linear models and 1 for logistic ones. f_g is 0 for the intercept
and forced terms; the rest share one value that makes f average 1. Each fold rescales its columns
and y on its own rows. See Friedman, Hastie and Tibshirani (2010).

A path is first followed quickly, and its last point, the hardest, is then solved again carefully.
If that gains much, or any point did not settle, the whole path is followed carefully.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.directions import idle_directions
from fewfit.engine.fitting import Fitter
from fewfit.engine.fold_fits import averaging, spread_of
from fewfit.engine.folds import Folds
from fewfit.engine.lanes import ENDLESS, Lanes
from fewfit.engine.packing import DENSE, FIRST, HIGH, LOW, Packed, unpacked
from fewfit.engine.problem import Problem
from fewfit.engine.threads import available_threads
from fewfit.engine.weighting import rooted, weighted, weights_at
from fewfit.errors import ConvergenceError

# The last step's gain in the objective, as a share of the null deviance. That step is still taken,
# so the error left is far smaller. glmnet stops at a gain of 1e-7 per coordinate.
FOLD_TOLERANCE = 1e-8
PATH_TOLERANCE = 1e-12
WIDE_FOLD_TOLERANCE = 1e-6
WIDE_PATH_TOLERANCE = 1e-9
CAREFUL_TOLERANCE = 1e-14
# A quick path is trusted if a careful solve gains less than this many times the folds' tolerance.
MOST_EXCESS = 200
# Past this many columns a Hessian per lane costs more than it saves.
MOST_GRAM_COLUMNS = 1000
CELLS_WORTH_THREADS = 200_000


@dataclass
class Path:
    """`betas[lane, step]` is on the problem's columns. Lane 0 is the full data; the rest are folds."""

    lambdas: np.ndarray
    betas: np.ndarray
    explained: np.ndarray


class PathSolver:
    def __init__(self, problem: Problem, alpha: float, folds: Folds | None) -> None:
        self._problem, self._alpha = problem, alpha
        self._starts = np.append(0, problem.starts)
        self._table, self._rotations = _orthonormalise_groups(problem)
        self._offset = problem.family.offset(problem.y)
        self._y, self._mass = problem.y - self._offset, problem.mass
        self._folds = folds or Folds(np.zeros(problem.rows, np.int64), chained=True)
        self._ids = self._folds.ids
        self._wide = problem.wide or len(problem.X) > MOST_GRAM_COLUMNS
        if problem.family.quadratic and not self._wide:
            self._compress_folds()
        masks = [self._folds.trains(fold, self._ids) for fold in self._folds.held_out()]
        self._trains = np.array([np.ones(len(self._y), bool), *masks])
        self._used = self._trains.astype(np.uint8)
        self._scale_penalties()
        if problem.forced_may_separate:
            self._fit_forced_terms()
        if self._wide:
            self._pad_rows()

    @property
    def _X(self) -> np.ndarray:
        return self._table.X

    def _compress_folds(self) -> None:
        """Linear fits need only each fold's triangle, not its rows."""
        rows = [(self._ids == fold).nonzero()[0] for fold in range(self._ids.max() + 1)]
        parts = [
            self._problem.family.fewest_rows(
                self._X.take(own, axis=1), self._y[own], weights_at(self._mass, own)
            )
            for own in rows
        ]
        self._table = unpacked(np.hstack([X for X, _, _ in parts]))
        self._y, self._mass = np.concatenate([y for _, y, _ in parts]), None
        self._ids = np.repeat(np.arange(len(parts)), [len(y) for _, y, _ in parts])

    def _pad_rows(self) -> None:
        """Descent on a wide table is all short loops over rows, so give them no remainder."""
        rows = len(self._y)
        padded = kernels.aligned(len(self._X), -(-rows // 32) * 32)
        padded[:, :rows], padded[:, rows:] = self._X, 0
        extra = (0, padded.shape[1] - rows)
        self._table = self._table._replace(
            X=padded, codes=np.pad(self._table.codes, ((0, 0), extra))
        )
        self._y = np.pad(self._y, extra)
        self._used = np.pad(self._used, ((0, 0), extra))
        self._mass = None if self._mass is None else np.pad(self._mass, extra)

    def _scale_penalties(self) -> None:
        """Standardising within a lane is the same as weighting each penalty by the deviation."""
        X, y, problem = self._X, self._y, self._problem
        sums, squares = np.zeros((2, len(X) + 1, len(self._used)))
        for start in range(0, len(y), 2048):
            rows = slice(start, start + 2048)
            block = np.vstack([X[:, rows], y[rows]])
            used = weighted(self._used[:, rows].astype(float), weights_at(self._mass, rows)).T
            sums += block @ (used * X[0, rows, None])
            squares += np.square(block, out=block) @ used
        counts = squares[0]
        means = sums / counts
        variances = np.maximum(squares / counts - means**2, 0)
        widths = np.diff(self._starts)
        spreads, mean_squares = (
            (np.add.reduceat(each[:-1], self._starts[:-1]) / widths[:, None]).T
            for each in (variances, squares / counts)
        )
        factors = np.append(0.0, ~problem.forced)
        factors *= problem.term_count / max(factors.sum(), 1)
        # A term that is constant within a fold cannot enter there.
        constant = (spreads <= 1e-12 * mean_squares) & (factors > 0)
        self._l1 = np.where(constant, 1e100, counts[:, None] * factors * np.sqrt(spreads * widths))
        self._l2 = np.where(constant, 1e100, counts[:, None] * factors * spreads)
        self._null_betas = np.zeros((len(self._used), len(X)))
        self._null_betas[:, 0] = problem.family.link(means[-1])
        spreads = np.maximum(variances[-1], 1e-20 * variances[-1, 0])
        self._null = problem.family.null_deviance(counts, means[-1], spreads)
        self._l2 /= problem.family.unit(spreads)[:, None]

    def _fit_forced_terms(self) -> None:
        """No penalty holds them back, so they can settle rows. Those leave their lane."""
        problem = self._problem
        forced, columns = problem.on_terms(problem.forced), problem.column_mask(problem.forced)
        for used, beta in zip(self._used, self._null_betas, strict=True):
            rows = used.nonzero()[0]
            fitter = Fitter(forced.on_rows(rows))
            fit = fitter.fit(forced.forced)
            beta[columns] = fitter.limit(fit, largest=1e3)
            used[rows] = 0 if fitter.separated(fit) else fitter.rows_used(fit.separators)
        self._null_betas = self._from_problem(self._null_betas)

    def solve(self, lambdas: np.ndarray | None = None, cap: int | None = None) -> Path:
        """Follow `lambdas`, or glmnet's grid until it stops; end before a model outgrows `cap`."""
        problem = self._problem
        # A wild cell in an unpenalised column hides large gains behind tiny ones.
        doubtful = problem.forced_may_separate and problem.wild is not None
        if not doubtful:
            with suppress(ConvergenceError):
                return self._follow_in_teams(lambdas, cap, careful=False)
        return self._follow_in_teams(lambdas, cap, careful=True)

    def _follow_in_teams(self, lambdas: np.ndarray | None, cap: int | None, careful: bool) -> Path:
        folds = np.arange(1, len(self._used))
        threads = (
            min(available_threads(), len(folds) // 5) if self._X.size > CELLS_WORTH_THREADS else 1
        )
        # Every thread also solves lane 0, which decides where the path ends.
        teams = [np.append(0, share) for share in np.array_split(folds, max(threads, 1))]
        if len(teams) == 1:
            return self._follow(teams[0], lambdas, cap, careful)
        with ThreadPoolExecutor(len(teams)) as pool:
            paths = list(pool.map(lambda team: self._follow(team, lambdas, cap, careful), teams))
        betas = np.concatenate([paths[0].betas, *(path.betas[1:] for path in paths[1:])])
        return Path(paths[0].lambdas, betas, paths[0].explained)

    def _lanes(self, team: np.ndarray, careful: bool, tolerances: np.ndarray) -> Lanes:
        return Lanes(
            self._table, self._y, self._used[team], self._mass, self._problem.family, self._starts,
            self._l1[team] * self._alpha, self._l2[team] * (1 - self._alpha),
            tolerances * self._null[team], self._wide, careful,
        )  # fmt: skip

    def _follow(
        self, team: np.ndarray, given: np.ndarray | None, cap: int | None, careful: bool
    ) -> Path:
        problem = self._problem
        of_folds = WIDE_FOLD_TOLERANCE if self._wide else FOLD_TOLERANCE
        quick = np.where(team, of_folds, WIDE_PATH_TOLERANCE if self._wide else PATH_TOLERANCE)
        lanes = self._lanes(
            team, careful, np.full(len(team), CAREFUL_TOLERANCE) if careful else quick
        )
        start = lanes.solve(ENDLESS, self._null_betas[team]) * (self._l1[0] == 0).repeat(
            np.diff(self._starts)
        )
        lambdas = self._grid(lanes.slopes[0]) if given is None else given
        steps, explained = np.empty((len(lambdas), *start.shape)), list[float]()
        for step, strength in enumerate(lambdas.tolist()):
            steps[step] = (
                _extrapolate(steps[:step], given is None and not careful) if step else start
            )
            betas = lanes.solve(strength, steps[step])
            if given is None and not step and self._alpha >= 1e-3:
                betas[0] = start[0]  # exactly zero at lambda_max, whatever the rounding
            if cap is not None and step and np.count_nonzero(betas[0]) > cap:
                break
            explained.append(1 - lanes.deviances[0] / self._null[0])
            if given is None and len(explained) >= 5:
                least_gain = problem.family.least_path_gain(explained[-1])
                if explained[-1] > 0.999 or explained[-1] - explained[-2] < least_gain:
                    break
        lambdas, steps = lambdas[: len(explained)], steps[: len(explained)]
        if not careful:
            audit = self._lanes(team, True, np.full(len(team), MOST_EXCESS * of_folds))
            audit.solve(float(lambdas[-1]), steps[-1].copy(), most_passes=1)
        betas = steps.swapaxes(0, 1)
        if problem.forced.any():
            self._undo_drift(team, betas)
        return Path(lambdas, self._to_problem(betas), np.array(explained))

    def _undo_drift(self, team: np.ndarray, betas: np.ndarray) -> None:
        """Nothing holds a forced level whose rows are all settled or held out, so descent moves it at will.

        A settled level returns to its start, and one that the fold lacks gets the average effect.
        """
        forced = self._problem.forced
        columns = self._problem.column_mask(forced).nonzero()[0]
        X = self._X[columns]
        spreads = cache(partial(spread_of, self._X, self._problem.starts, self._mass))
        for lane, own in zip(team, betas, strict=True):
            used, trains = self._used[lane].nonzero()[0], self._trains[lane].nonzero()[0]
            if len(used) < len(trains):
                start, idle = self._null_betas[lane, columns], idle_directions(X[:, used])
                moved = own[:, columns] - start
                own[:, columns] = start + moved @ averaging(idle, forced, spreads)
            if len(idle := idle_directions(X[:, trains])):
                own[:, columns] = own[:, columns] @ averaging(idle, forced, spreads)

    def _grid(self, gradient: np.ndarray) -> np.ndarray:
        penalised = self._l1[0] > 0
        pulls = np.sqrt(np.add.reduceat(gradient**2, self._starts[:-1]))[penalised]
        largest = (pulls / self._l1[0, penalised]).max(initial=1e-12) / max(self._alpha, 1e-3)
        ratio = 1e-2 if self._problem.rows < len(self._X) - 1 else 1e-4
        return largest * ratio ** np.linspace(0, 1, 100)

    def _to_problem(self, betas: np.ndarray) -> np.ndarray:
        for own, rotation in self._rotations:
            betas[..., own] = betas[..., own] @ rotation
        betas[..., 0] += self._offset
        return betas

    def _from_problem(self, betas: np.ndarray) -> np.ndarray:
        betas = betas.copy()
        for own, rotation in self._rotations:
            betas[..., own] = betas[..., own] @ np.linalg.inv(rotation)
        betas[..., 0] -= self._offset
        return betas

    def polish(self, strength: float, beta: np.ndarray) -> np.ndarray:
        """Solve the full data at one penalty to full precision, and prove it by the gradient."""
        lanes = self._lanes(np.zeros(1, np.int64), True, np.array([CAREFUL_TOLERANCE]))
        solved = lanes.solve(strength, self._from_problem(beta[None]))
        if not lanes.stationary(strength, solved[0]):
            raise ConvergenceError(f"The fit at the penalty {strength:.3g}")
        return self._to_problem(solved)[0]

    def held_out_deviances(self, path: Path) -> np.ndarray:
        """Each fold's deviance on its held-out rows, at each penalty."""
        deviances = np.zeros((len(path.betas) - 1, len(path.lambdas)))
        for lane, fold in enumerate(self._folds.held_out()):
            betas, rows = self._from_problem(path.betas[lane + 1]), (self._ids == fold).nonzero()[0]
            for start in range(0, len(rows), 1024):
                own = rows[start : start + 1024]
                eta = betas @ self._X.take(own, axis=1)
                deviances[lane] += self._problem.family.held_out_deviance(
                    self._y[own], eta, weights_at(self._mass, own)
                )
        return deviances


def _extrapolate(steps: np.ndarray, evenly_spaced: bool) -> np.ndarray:
    """Guess the next solution from the last three. No coefficient changes its sign."""
    last = steps[-1]
    if len(steps) < 3 or not evenly_spaced:
        return np.asarray(last)
    slope = last - steps[-2]
    guess = last + slope + (slope - steps[-2] + steps[-3]) * (steps[-3] != 0)
    guess *= guess * last > 0
    return np.asarray(guess)


def _orthonormalise_groups(problem: Problem) -> tuple[Packed, list[tuple[slice, np.ndarray]]]:
    """Give each term of several columns uncorrelated ones of variance 1; return the rotations too.

    Each stays near its own column, so that Hessians stay near diagonal.
    """
    table, rotations = problem.table, []
    if len(groups := (problem.widths > 1).nonzero()[0]):
        table = table._replace(X=table.X.copy(), parts=table.parts.copy())
    for term in groups:
        own = slice(problem.starts[term], problem.starts[term + 1])
        rotate = _rotate_dense if table.sources[own.start] == DENSE else _rotate_coded
        rotations.append((own, rotate(problem, table, own)))
    return table, rotations


def _rotate_dense(problem: Problem, table: Packed, own: slice) -> np.ndarray:
    """By the symmetric root of the covariance."""
    X = table.X[own]
    means = weighted(X, problem.mass).sum(axis=1, keepdims=True) / problem.total
    centred = rooted(X - means, problem.mass)
    spread, axes = np.linalg.eigh(centred @ centred.T / problem.total)
    rotation = axes / np.sqrt(spread) @ axes.T
    X[:] = rotation @ X
    return np.asarray(rotation)


def _rotate_coded(problem: Problem, table: Packed, own: slice) -> np.ndarray:
    """By the reflection that turns the first level's unit vector into the constant one.

    A column then differs only at its own level and at the first, so codes can still give it.
    """
    codes, parts = table.codes[table.sources[own.start]], table.parts[:, own]
    roots = np.sqrt(np.bincount(codes, problem.mass) / problem.total)
    shared = roots[1:] / (roots[0] * (1 + roots[0]))
    rotation = (np.diag(1 / roots[1:]) + shared[:, None]) / parts[HIGH]
    parts[LOW], parts[HIGH], parts[FIRST] = rotation @ parts[LOW] + shared, 1 / roots[1:], -shared
    by_level = np.column_stack([parts[FIRST], np.diag(parts[HIGH])]) + parts[LOW, :, None]
    table.X[own] = by_level.take(codes, axis=1)
    return np.asarray(rotation)
