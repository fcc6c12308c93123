"""Slow, obvious versions of the searches. They share no code with the package."""

import itertools

import numpy as np
import pandas as pd
from scipy import special, stats


def unit_columns(X):
    return X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)


class Refitter:
    """Fits every subset from nothing. Gaps get the median and, from ten, an indicator; or a level."""

    def __init__(self, frame, logistic, mass=1.0):
        self.mass = mass * np.ones(len(frame))
        self.y, self.logistic, self.blocks, self.memo = frame["y"].to_numpy(float), logistic, {}, {}
        self.n, self.columns = len(frame), {}
        for name in frame.columns.drop("y"):
            column = frame[name]
            if column.dtype.kind == "f":
                gaps, varies = column.isna(), column.nunique() > 1
                column = (column - column.median()).fillna(0)
                if min(gaps.sum(), (~gaps).sum()) >= 10 and varies:
                    column = pd.concat([column, gaps], axis=1)
            else:
                column = pd.get_dummies(column.fillna("~"), drop_first=True)
            self.columns[name] = column.to_numpy(float).reshape(self.n, -1)
        # Any columns of this triangle have the rank of the same columns of the table.
        whole = np.hstack([np.ones((self.n, 1)), *self.columns.values()])
        self.triangle = np.linalg.qr(unit_columns(whole), mode="r")
        self.owners = np.array(["", *(n for n, own in self.columns.items() for _ in own.T)])
        self.names, wide = [], whole.shape[1] >= self.n
        for name, block in self.columns.items():  # leave out what earlier variables determine
            if block.any() if wide else self.rank([*self.names, name]) > self.rank(self.names):
                self.names.append(name)
                self.blocks[name] = (block - block.mean(axis=0)) / block.std(axis=0)

    def rank(self, terms):
        return np.linalg.matrix_rank(self.triangle[:, np.isin(self.owners, ["", *terms])], 1e-11)

    def predictor(self, terms):
        X = np.hstack([np.ones((self.n, 1)), *(self.columns[name] for name in sorted(terms))])
        X = unit_columns(X)
        if not self.logistic:
            root = np.sqrt(self.mass)
            return X @ np.linalg.lstsq(X * root[:, None], self.y * root, rcond=1e-12)[0], self.rank(
                terms
            )
        eta, signs, stalled = np.zeros(self.n), 2 * self.y - 1, 0
        wild = any(np.abs(self.columns[name]).max() > 9e6 for name in terms)
        if (
            wild
        ):  # rounding swamps the approach to the limit, so take the plainest part of it at once
            for above in (X.min(axis=0) < X).T:
                if above.any() and np.ptp(self.y[above]) == 0:
                    eta[above] = 800 * signs[above]
            X = X * (eta == 0)[:, None]
        for count in range(500):  # Newton's method; under separation it only approaches the limit
            wrong, before = self.mass * special.expit(-signs * eta), self.deviance(eta)
            weighted = X * np.sqrt(wrong * special.expit(signs * eta))[:, None]
            scale = np.linalg.norm(weighted, axis=0) + 1e-100
            weighted /= scale
            gradient = (signs * wrong) @ X / scale
            if count < 40:
                step = np.linalg.solve(weighted.T @ weighted + 1e-14 * np.eye(len(scale)), gradient)
            else:  # slower, but it sees directions that the normal equations lose
                root = np.linalg.pinv(np.linalg.qr(weighted, mode="r"), 1e-14 if stalled else 1e-11)
                step = root @ (gradient @ root)
            step = X @ (step / scale)
            if self.deviance(eta + 3 * step) < self.deviance(eta + step):
                step *= 3
            while self.deviance(eta + step) > before:
                step /= 2
            eta = eta + step
            # A wild cell's row can hold back a real gain until it is all but certain.
            stalled = (stalled + 1) * (before - self.deviance(eta) < 1e-11)
            if stalled > 15 * wild:
                return eta, self.rank(terms)
        raise AssertionError(f"the twin did not converge on {terms}")

    def deviance(self, eta):
        if self.logistic:
            return 2 * np.logaddexp(0, (1 - 2 * self.y) * eta) @ self.mass
        return (self.y - eta) ** 2 @ self.mass

    def fit(self, terms):
        """The deviance and the rank."""
        if (key := frozenset(terms)) not in self.memo:
            eta, rank = self.predictor(terms)
            self.memo[key] = self.deviance(eta), rank
        return self.memo[key]

    def score(self, terms, criterion):
        """Lower is better, so adjusted R-squared is negated."""
        (deviance, rank), n = self.fit(terms), self.mass.sum()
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
            rank = self.rank(terms)
            idle = [each for each in options if each[0][0] == "-" and self.rank(each[1]) == rank]
            if idle:  # as in R, the last term that adds no rank leaves first
                move, terms = idle[-1]
            else:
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
