"""Slow, obvious versions of the searches. They share no code with the package."""

import itertools

import numpy as np
import pandas as pd
from scipy import special, stats


class Refitter:
    """Fits every subset from nothing."""

    def __init__(self, frame, logistic):
        self.y, self.logistic, self.blocks, self.memo = frame["y"].to_numpy(float), logistic, {}, {}
        for name in frame.columns.drop("y"):
            column = frame[name]
            if column.dtype.kind != "f":
                column = pd.get_dummies(column.fillna("~"), drop_first=True)
            block = column.to_numpy(float).reshape(len(frame), -1)
            self.blocks[name] = (block - block.mean(axis=0)) / block.std(axis=0)
        self.names, self.n = list(self.blocks), len(frame)

    def matrix(self, terms):
        return np.hstack([np.ones((self.n, 1)), *(self.blocks[name] for name in sorted(terms))])

    def predictor(self, terms):
        left, spread, _ = np.linalg.svd(self.matrix(terms), full_matrices=False)
        basis = left[:, spread > 1e-7 * spread[0]]
        if not self.logistic:
            return basis @ (basis.T @ self.y), basis.shape[1]
        eta = np.zeros(self.n)
        for _ in range(200):
            mu, before = special.expit(eta), self.deviance(eta)
            hessian = (basis.T * mu * special.expit(-eta)) @ basis
            step = basis @ np.linalg.lstsq(hessian, basis.T @ (self.y - mu), rcond=1e-15)[0]
            while self.deviance(eta + step) > before + 1e-12:
                step /= 2
            eta = eta + step
            if before - self.deviance(eta) < 1e-12:
                break
        return eta, basis.shape[1]

    def deviance(self, eta):
        if self.logistic:
            return 2 * np.logaddexp(0, (1 - 2 * self.y) * eta).sum()
        return ((self.y - eta) ** 2).sum()

    def fit(self, terms):
        """The deviance and the rank."""
        if (key := frozenset(terms)) not in self.memo:
            eta, rank = self.predictor(terms)
            self.memo[key] = self.deviance(eta), rank
        return self.memo[key]

    def score(self, terms, criterion):
        """Lower is better, so adjusted R-squared is negated."""
        (deviance, rank), n = self.fit(terms), self.n
        if criterion == "adj_r2":
            return deviance / (n - rank) / self.y.var(ddof=1) - 1
        if criterion == "cp":
            full, full_rank = self.fit(self.names)
            return deviance / (full / (n - full_rank)) - n + 2 * rank
        misfit = deviance if self.logistic else n * np.log(deviance / n)
        return misfit + rank * {"aic": 2, "bic": np.log(n)}.get(criterion, criterion)

    def neighbours(self, terms, add, remove, force):
        drops = [(f"- {t}", terms - {t}) for t in self.names if remove and t in terms - set(force)]
        return drops + [(f"+ {t}", terms | {t}) for t in self.names if add and t not in terms]

    def step(self, start, add, remove, criterion, force=()):
        terms, path = set(start) | set(force), []
        while options := self.neighbours(terms, add, remove, force):
            scores = np.array([self.score(subset, criterion) for _, subset in options])
            if scores.min() > self.score(terms, criterion) - 1e-7:
                break
            move, terms = options[(scores <= scores.min() + 1e-7).argmax()]
            path.append(move)
        return path

    def p_value(self, first, second):
        (small, small_rank), (large, large_rank) = (
            self.fit(t) for t in sorted([first, second], key=len)
        )
        df = large_rank - small_rank
        if self.logistic:
            return stats.chi2.sf(small - large, df)
        return stats.f.sf(
            (small - large) / df / (large / (self.n - large_rank)), df, self.n - large_rank
        )

    def step_by_p_value(self, start, add, remove, enter, leave):
        terms, path = set(start), []
        while True:
            out = [
                (self.p_value(terms, t), m, t) for m, t in self.neighbours(terms, False, remove, ())
            ]
            into = [
                (self.p_value(terms, t), m, t) for m, t in self.neighbours(terms, add, False, ())
            ]
            if out and (pick := max(out, key=lambda each: round(each[0], 6)))[0] > leave:
                pass
            elif not into or (pick := min(into, key=lambda each: each[0]))[0] >= enter:
                return path
            _, move, terms = pick
            path.append(move)

    def every_subset(self, force=()):
        free = [name for name in self.names if name not in force]
        for size in range(len(free) + 1):
            yield from ({*force, *terms} for terms in itertools.combinations(free, size))
