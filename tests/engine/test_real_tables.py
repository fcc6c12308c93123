"""Every search against its slow twin on public tables, whole and in roughened samples.

A few small cases always run. `-m real` runs the rest.
"""

from functools import cache, lru_cache

import numpy as np
import pytest
from real_tables import CREDIT_CARD, SOURCES, load, roughened
from support import (
    SEARCHES,
    SEEDS,
    assert_takes_the_twins_moves,
    filled,
    reference,
    twin_arguments,
)
from twins import Refitter

import fewfit
from fewfit.methods import DEFAULT_RUN

TABLES = SOURCES | {"CreditCard": CREDIT_CARD}
# Rows sampled, and None for the whole table as it is.
SIZES = (150, 400, 1200, 4000, None)
QUICK = {
    ("credit_data", 400), ("email", 400), ("HMDA", 150), ("OJ", 150), ("eBayAuctions", 150),
    ("wa_churn", 150), ("SaratogaHouses", 150), ("WestRoxbury", 400), ("CreditCard", None),
}  # fmt: skip


def case_of(name, rows, seed=0):
    marks = [] if (name, rows) in QUICK and not seed else [pytest.mark.real]
    return pytest.param(name, rows, seed, marks=marks, id=f"{name}-{rows or 'whole'}-{seed}")


samples = pytest.mark.parametrize(
    ("name", "rows", "seed"),
    [
        case_of(name, rows, seed)
        for name in TABLES
        for rows in SIZES
        for seed in (SEEDS if rows in (150, 400) else [0])
    ],
)
whole_tables = pytest.mark.parametrize(
    ("name", "rows", "seed"), [case_of(name, None) for name in TABLES]
)


@cache
def table(name):
    return load(TABLES[name])


@lru_cache(1)
def case(name, rows, seed):
    frame = roughened(table(name), rows, seed) if rows else table(name)
    return frame, Refitter(frame, TABLES[name].positive is not None)


def select(frame, **options):
    numbers = frame.select_dtypes(float).columns.drop("y").tolist()
    texts = frame.select_dtypes("str").columns.tolist()
    return fewfit.select(frame, "y", numeric=numbers, categorical=texts, **options)


@samples
def test_stepwise_takes_the_twins_moves(name, rows, seed):
    frame, twin = case(name, rows, seed)
    for search, options in SEARCHES.items():
        assert_takes_the_twins_moves(select(frame, **options), twin, search)


@samples
def test_a_proven_subset_of_ten_variables_equals_brute_force(name, rows, seed):
    frame, _ = case(name, rows, seed)
    # The roughened variables, and others at random.
    rough = [n for n in frame if n == "owed" or frame[n].isin(["stray", -999, 99_999]).any()]
    rough += [n for n in frame.select_dtypes(float) if frame[n].max() >= 9_999_999]
    others = np.random.default_rng(seed).permutation(frame.columns.drop("y")).tolist()
    count = 7 if (name, rows) in QUICK and not seed else 10
    frame = frame[[*[n for n in dict.fromkeys(rough + others) if n != "y"][:count], "y"]]
    twin = Refitter(frame, TABLES[name].positive is not None)
    for criterion in ("aic", "bic"):
        scores = sorted(twin.score(terms, criterion) for terms in twin.every_subset())
        found = select(frame, method="exhaustive", criterion=criterion)
        assert found.details["proven"]
        assert twin.score(found.terms, criterion) == pytest.approx(scores[0], abs=1e-6)
        listed = select(frame, method="exhaustive", criterion=criterion, top=5)
        top = [twin.score(terms, criterion) for terms in listed.tables["top"]["terms"]]
        assert top == pytest.approx(scores[: len(top)], abs=1e-6)


@samples
def test_every_method_ends_with_the_model_that_it_reports(name, rows, seed):
    frame, twin = case(name, rows, seed)
    found = {method: select(frame, method=method) for method in DEFAULT_RUN}
    best = found["exhaustive"]
    for method in ("full", "forward", "backward", "stepwise", "ga"):
        assert best.score - best.details["gap"] <= found[method].score + 1e-6
        assert best.score <= found[method].score + 1e-6 or not best.details["proven"]
    for method, own in found.items():
        eta = own.model.linear_predictor(own.train)
        assert np.isfinite(eta).all()
        if own.criterion == "aic" and own.model.estimation == "maximum likelihood":
            deviance, n = twin.deviance(eta), len(frame)
            misfit = deviance if twin.logistic else n * np.log(deviance / n)
            assert misfit + 2 * own.model.size == pytest.approx(own.score, abs=1e-5), method


@whole_tables
def test_the_twin_takes_the_moves_of_r(name, rows, seed):
    twin = Refitter(filled(table(name)), TABLES[name].positive is not None)
    for search, expected in reference("real_steps")[name].items():
        start, add, remove = twin_arguments(search, twin)
        moves = twin.step(start, add, remove, "aic")
        # R's fit of CreditCard's full model diverges, so it reaches the same subset in another order.
        order = sorted if (name, search) == ("CreditCard", "backward") else list
        assert order(moves) == order(expected["moves"]), search
        terms = set(start) ^ {move[2:] for move in moves}
        assert twin.score(terms, "aic") == pytest.approx(expected["aic"], abs=1e-4)


def test_classes_that_part_only_through_a_wild_cell_are_fitted():
    frame, twin = case("lending_club", 150, 2)
    found = select(frame, method="ga")
    assert found.score == pytest.approx(twin.score(found.terms, "aic"), abs=1e-6)
