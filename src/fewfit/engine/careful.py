"""The slow, safe route to a logistic fit, for the subsets that the kernel could not certify.

It is Newton's method with an orthogonal factorisation in place of normal equations, and an exact
line search in place of backtracking. It stops on the kernel's test: the step gains almost nothing
and moves no row, so it is a feasible dual point. Under separation that happens once the separated
rows' share of the deviance, or of the gradient, is lost in rounding.
"""

import math
from dataclasses import dataclass

import numpy as np

from fewfit.engine.logistic import CERTAIN, SEPARATED_DEVIANCE, margin_deviances, sigmoid
from fewfit.engine.rank import triangle_of
from fewfit.engine.separation import NEARLY_CERTAIN
from fewfit.engine.weighting import Weights
from fewfit.errors import ConvergenceError

MOST_STEPS = 300
MOST_TRIALS = 120
# A linear program is about as much work as this many steps.
PROGRAM_STEPS = 100
ROUNDING = 2e-15


@dataclass(frozen=True, eq=False)
class Optimum:
    beta: np.ndarray
    deviance: float
    steps: int


def careful_fit(signed: np.ndarray, start: np.ndarray, weights: Weights = None) -> Optimum:
    """Minimise the deviance. `signed` is the design, with the rows of the negative class negated."""
    magnitudes, steps = np.abs(signed), 0
    mass = np.ones(signed.shape[1]) if weights is None else weights
    for beta in (start, np.zeros(len(start))):
        for _ in range(MOST_STEPS):
            steps += 1
            margins = beta @ signed
            if (deviance := _deviance(margins, mass)) < SEPARATED_DEVIANCE * mass.min(initial=1):
                return Optimum(beta, 0.0, steps)
            wrong = _wrong(margins, mass)
            # Huge coefficients that cancel leave the deviance itself uncertain. Such a point proves
            # nothing, but the steps from it may still part the classes by margins beyond doubt.
            if not (doubt := ROUNDING * np.linalg.norm(np.abs(beta) @ magnitudes * wrong)) < 0.01:
                break
            step = _newton_step(signed, magnitudes, margins, wrong)
            moves = step @ signed
            if doubt < 1e-4 and _certifies(moves, wrong):
                return Optimum(beta, deviance, steps)
            if doubt < 1e-4 and wrong @ moves < 1e-10:
                # Leaving rows out can only lower the optimum, and these add nothing to the deviance.
                rest = wrong * (wrong > 1e-10 / len(wrong) * mass)
                if _certifies(_newton_step(signed, magnitudes, margins, rest) @ signed, rest):
                    return Optimum(beta, deviance, steps)
            if not (length := _best_length(margins, moves, mass)):
                break
            beta = beta + length * step
    if (parting := _separating_all(signed, magnitudes)) is not None:
        return Optimum(parting, 0.0, steps + PROGRAM_STEPS)
    raise ConvergenceError(f"A fit of {len(start):,} coefficients")


def _separating_all(signed: np.ndarray, magnitudes: np.ndarray) -> np.ndarray | None:
    """Coefficients that put every row on its own side, by linear programming.

    Where the classes only just part, Newton's steps grow until rounding hides the deviance.
    """
    from scipy.optimize import linprog  # slow to import, and rarely needed

    width, rows = signed.shape
    least_margin = np.append(np.zeros(width), -1)
    found = linprog(
        least_margin, np.column_stack([-signed.T, np.ones(rows)]), np.zeros(rows), bounds=(-1, 1)
    )
    if found.x is None:
        return None
    margins = (beta := found.x[:-1]) @ signed
    proven = (margins > 1000 * ROUNDING * (np.abs(beta) @ magnitudes)).all()
    return beta * NEARLY_CERTAIN / margins.min() if proven else None


def _certifies(moves: np.ndarray, wrong: np.ndarray) -> bool:
    return bool(wrong @ moves < 1e-10 and np.abs(moves[wrong > 0]).max() < 0.01)


def _deviance(margins: np.ndarray, mass: np.ndarray) -> float:
    return float((margin_deviances(margins) * mass).sum())


def _wrong(margins: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Each row's probability of the other class, times its mass."""
    return sigmoid(-margins) * (margins < CERTAIN) * mass


def _newton_step(
    signed: np.ndarray, magnitudes: np.ndarray, margins: np.ndarray, wrong: np.ndarray
) -> np.ndarray:
    """The step, less any flat direction along which the gradient is mere rounding."""
    factor = triangle_of(signed * np.sqrt(wrong * sigmoid(margins)))
    lengths = np.linalg.norm(factor, axis=1)
    lengths[lengths < 1e-100] = 1
    axes, spread, _ = np.linalg.svd(factor / lengths[:, None])
    gradient = signed @ wrong / lengths @ axes
    noise = ROUNDING * (magnitudes @ wrong / lengths) @ np.abs(axes)
    gradient[(spread < 1e-4) & (np.abs(gradient) <= noise)] = 0
    return axes @ (gradient / np.maximum(spread, 1e-15) ** 2) / lengths


def _best_length(margins: np.ndarray, moves: np.ndarray, mass: np.ndarray) -> float:
    """Bisect for the point where the deviance stops falling. Its slope resolves more than it does."""
    descent, ceiling = _wrong(margins, mass) @ moves, _deviance(margins, mass) * (1 + 1e-13)
    low, high, length = 0.0, math.inf, 1.0
    for _ in range(MOST_TRIALS):
        trial = margins + length * moves
        remaining = _wrong(trial, mass) @ moves
        if (abs(remaining) <= 0.01 * descent or descent < 1e-20) and _deviance(
            trial, mass
        ) <= ceiling:
            return length
        low, high = (length, high) if remaining > 0 else (low, length)
        if low >= 32:
            break
        length = 2 * low if high == math.inf else (low + high) / 2 if low else high / 16
    return low
