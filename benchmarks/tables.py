"""The benchmarks' tables. Each has the target `y`."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent.parent / "data"


def synthetic(
    rows: int, columns: int, logistic: bool = True, seed: int = 1, intercept: float = 0.0
) -> pd.DataFrame:
    """Neighbouring columns correlate at 0.5; 30% have effects spread from 0.05 to 1."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((columns, rows))
    for j in range(1, columns):
        X[j] = 0.5 * X[j - 1] + np.sqrt(0.75) * X[j]
    count = round(0.3 * columns)
    beta = np.zeros(columns)
    beta[rng.choice(columns, count, replace=False)] = np.linspace(0.05, 1, count) * rng.choice(
        [-1, 1], count
    )
    eta = beta @ X + intercept
    y = (
        (eta + rng.logistic(size=rows) > 0).astype(int)
        if logistic
        else eta + rng.standard_normal(rows)
    )
    return pd.DataFrame(X.T, columns=[f"x{j + 1}" for j in range(columns)], copy=False).assign(y=y)


def skewed(rows: int, columns: int, seed: int = 1) -> pd.DataFrame:
    """Groups of 50 columns correlate at 0.7, every third is lognormal, and 20 have effects."""
    rng = np.random.default_rng(seed)
    common = rng.standard_normal((-(-columns // 50), rows)).repeat(50, axis=0)[:columns]
    X = np.sqrt(0.7) * common + np.sqrt(0.3) * rng.standard_normal((columns, rows))
    eta = rng.choice([-0.7, 0.7], 20) @ X[rng.choice(columns, 20, replace=False)]
    X[::3] = np.exp(X[::3])
    frame = pd.DataFrame(X.T, columns=[f"x{j + 1}" for j in range(columns)])
    return frame.assign(y=(eta + rng.logistic(size=rows) > 0).astype(int))


def categorical(rows: int, logistic: bool = True, seed: int = 1, gaps: float = 0.0) -> pd.DataFrame:
    """Ten numbers and twenty categories of 3 to 22 unevenly used levels, a share `gaps` missing."""
    rng = np.random.default_rng(seed)
    frame = synthetic(rows, 10, False, seed)
    eta = frame.pop("y").to_numpy() * 0.7
    for index in range(20):
        shares = 1 / np.arange(1, index + 4)
        codes = rng.choice(len(shares), rows, p=shares / shares.sum())
        eta += rng.normal(0, 0.5, len(shares))[codes] * (index % 3 == 0)
        frame[f"c{index + 1}"] = np.array([f"L{code:02}" for code in range(len(shares))])[codes]
    frame = frame.mask(rng.random(frame.shape) < gaps)
    return frame.assign(y=(eta + rng.logistic(size=rows) > 0).astype(int) if logistic else eta)


def example(name: str, target: str, leave_out: tuple[str, ...] = ()) -> pd.DataFrame:
    """An example table, under column names that R's formulas accept."""
    frame = pd.read_csv(DATA / f"{name}.csv").drop(columns=list(leave_out))
    y = frame.pop(target)
    frame.columns = [f"x{j + 1}" for j in range(frame.shape[1])]
    return frame.assign(y=y if y.dtype.kind in "if" else (y == y.max()).astype(int))


def loan() -> pd.DataFrame:
    return example("personal_loan", "Personal Loan", ("ID", "ZIP Code")).head(1500)
