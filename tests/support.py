"""Reference studies and seeded synthetic tables."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fewfit

ROOT = Path(__file__).parent.parent
SEEDS = range(int(os.environ.get("FEWFIT_TEST_SEEDS", "3")))
SEARCHES = {
    "forward": {"method": "forward"},
    "backward": {"method": "backward"},
    "both_from_full": {"method": "stepwise"},
    "both_from_null": {"method": "stepwise", "start": "empty"},
}


def twin_arguments(search, twin):
    start = twin.names if search in ("backward", "both_from_full") else []
    return start, search != "backward", search != "forward"


@cache
def reference(name):
    return json.loads((ROOT / "tests/reference" / f"{name}.json").read_text())


class Study:
    """A reference study's rows and settings."""

    def __init__(self, name):
        self.expected = reference(name)
        spec = self.expected["spec"]
        self.frame = fewfit.read_table(ROOT / "data" / spec["file"])
        if "scaling" in self.expected:  # the loan tutorial scales over all rows
            for column, center in self.expected["scaling"]["center"].items():
                scale = self.expected["scaling"]["scale"][column]
                self.frame[column] = (self.frame[column] - center) / scale
        rows = np.array(self.expected.get("train_rows", range(1, len(self.frame) + 1))) - 1
        self.train, self.test = self.frame.iloc[rows], self.frame.drop(index=rows)
        self.target, self.positive = spec["target"], spec["positive"]
        self.settings = {
            "positive": spec["positive"],
            "categorical": spec["categorical"],
            "exclude": spec["dropped"],
        }

    def select(self, method, **options):
        return fewfit.select(self.train, self.target, method, **(self.settings | options))

    def only(self, terms):
        others = [name for name in self.train if name not in [*terms, self.target]]
        return self.select("full", exclude=others)

    def outcomes(self, rows):
        return (rows[self.target] == self.positive).to_numpy(float)


study = cache(Study)


def filled(frame):
    """R's references were fitted with medians alone, and no indicators of gaps."""
    return frame.fillna(frame.median(numeric_only=True))


def moves_of(selection):
    steps = selection.table("steps")[1:]
    return [f"{'+' if step.move == 'add' else '-'} {step.term}" for step in steps.itertuples()]


def assert_takes_the_twins_moves(found, twin, search):
    """Its moves and score equal the twin's, and no candidate's deviance is above the exact one."""
    start, add, remove = twin_arguments(search, twin)
    assert moves_of(found) == twin.step(start, add, remove, "aic"), search
    assert found.score == pytest.approx(twin.score(found.terms, "aic"), abs=1e-6)
    visited = [set(start)]
    for term in found.table("steps")["term"][1:]:
        visited.append(visited[-1] ^ {term})
    for row in found.table("candidates").itertuples():
        exact, _ = twin.fit(visited[row.step - 1] ^ {row.term})
        assert row.deviance <= exact * (1 + 1e-9) + 1e-6


SHAPES = [
    "correlated",
    "categorical",
    "badly_scaled",
    "nearly_separated",
    "heavy_tailed",
    "overlapping",
]


def synthetic(seed, shape="correlated", logistic=True, rows=160, columns=7):
    """A table with the target `y`, of a shape on which bounds tend to be weak."""
    rng = np.random.default_rng([seed, SHAPES.index(shape)])
    X = rng.standard_normal((rows, columns))
    for j in range(1, columns):
        X[:, j] = 0.85 * X[:, j - 1] + 0.5 * X[:, j]
    if shape == "heavy_tailed":
        X = np.exp(1.5 * X) * (rng.random(X.shape) < 0.4)
    eta = X @ (rng.normal(0, 0.8, columns) * (rng.random(columns) < 0.5))
    if shape == "nearly_separated":
        eta = 9 * (eta + X[:, 0]) / (eta + X[:, 0]).std()
    if shape == "badly_scaled":
        X = X * 10.0 ** rng.integers(-6, 7, columns)
        X[:, 0] = X[:, 0] / X[:, 0].std() + 1e7
    frame = pd.DataFrame(X, columns=[f"x{j}" for j in range(columns)])
    if shape in ("categorical", "overlapping"):
        for name, shares in (("x1", [0.5, 0.3, 0.2]), ("x4", [0.4, 0.3, 0.17, 0.1, 0.03])):
            codes = rng.choice(len(shares), rows, p=shares)
            eta += rng.normal(0, 0.7, len(shares))[codes]
            frame[name] = [f"level {code}" for code in codes]
    if shape == "overlapping":  # two variables that are missing in the same rows share a column
        frame.loc[rng.random(rows) < 0.15, ["x1", "x4"]] = None
    noise = rng.logistic(size=rows)
    return frame.assign(y=(eta + noise > 0).astype(int) if logistic else eta + noise)
