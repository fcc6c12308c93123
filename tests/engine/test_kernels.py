"""The kernels' products against NumPy's, and their shortcuts forced on tables small enough for twins."""

import numpy as np
import pytest
from support import SEARCHES, SEEDS, SHAPES, assert_takes_the_twins_moves, synthetic
from twins import Refitter

import fewfit
from fewfit.design.matrix import make_design
from fewfit.engine import expansion, kernels, packing, problem
from fewfit.engine.paths import PathSolver


def with_categories(seed, rows=1700):
    """Two categories that are coded, between numbers and a narrow one. Some levels hold one class."""
    rng, frame = np.random.default_rng(seed), synthetic(seed, "categorical", rows=rows)
    for name, levels in (("x2", 9), ("x5", 30)):
        shares = 1 / np.arange(1, levels + 1) ** 1.5
        frame[name] = [f"L{code}" for code in rng.choice(levels, rows, p=shares / shares.sum())]
    return frame


def problem_of(frame, **data):
    return make_design(fewfit.select(frame, "y", "full", **data).train).problem


@pytest.mark.parametrize("seed", SEEDS)
def test_products_by_codes_equal_dense_ones(seed):
    rng, whole = np.random.default_rng(seed), problem_of(with_categories(seed))
    rotated = PathSolver(whole, 1.0, None)._table
    for table in (whole.table, whole.on_rows(np.arange(0, 1700, 9)).table, rotated):
        assert len(table.codes) == 2
        width, rows = table.X.shape
        for columns in (np.arange(width), rng.permutation(width)[: width // 2], np.array([0])):
            X, weight = table.X[columns], rng.random(rows)
            beta, V = (
                rng.normal(size=len(X)),
                np.cov(rng.normal(size=(len(X), 99))).reshape(len(X), -1),
            )
            assert kernels.linear_predictor(table, columns, beta) == pytest.approx(beta @ X)
            assert kernels.column_dots(table, columns, weight) == pytest.approx(X @ weight)
            assert kernels.row_variances(table, columns, V) == pytest.approx(
                (V @ X * X).sum(axis=0)
            )
            for needed in {len(X), len(X) // 3 + 1}:
                out = np.full((needed, len(X)), np.nan)
                kernels.weighted_gram(table, columns, weight, out)
                assert out == pytest.approx((X * weight @ X.T)[:needed], abs=1e-8)


def test_only_true_indicators_are_coded():
    levels = np.eye(9)[:, np.arange(40) % 9][1:]
    overlapping, graded = levels.copy(), levels * (1 + np.arange(40) // 9)
    overlapping[0, 2] = 1
    X = np.vstack([np.ones(40), overlapping, levels, graded])
    table = packing.packed(X, np.array([1, 9, 17, 25]))
    assert table.codes.tolist() == [(np.arange(40) % 9).tolist()]
    assert (table.sources == 0).nonzero()[0].tolist() == list(range(9, 17))


@pytest.mark.parametrize("size", [1, 3, 4, 5, 13, 40])
def test_inversion_leaves_out_a_dependent_column(size):
    X = np.random.default_rng(size).normal(size=(size + 1, 99))
    X = np.insert(X[1:], size // 2 + 1, 2 * X[1], axis=0)
    kept, matrix = np.arange(size + 1) != size // 2 + 1, np.pad(X @ X.T, (0, 2))
    expected = np.zeros(matrix.shape)
    expected[np.ix_(kept, kept)] = np.linalg.inv(X[kept] @ X[kept].T)
    inflation = (expected.diagonal() * matrix.diagonal()).max()
    assert kernels.invert(matrix, size + 1) == pytest.approx(inflation)
    assert matrix == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "method", ["full", "stepwise", "exhaustive", "elastic_net", "relaxed_lasso"]
)
def test_codes_change_no_result(method, weighted, monkeypatch):
    frame = with_categories(4, rows=700)
    data = {"weights": "w"} if weighted else {}
    if weighted:
        frame["w"] = np.random.default_rng(0).uniform(0.5, 3, len(frame))
    monkeypatch.setattr(problem, "WORK_WORTH_CODES", 0)
    coded = fewfit.select(frame, "y", method, **data)
    monkeypatch.setattr(packing, "FEWEST_CODED", 1000)
    dense = fewfit.select(frame, "y", method, **data)
    assert coded.terms == dense.terms
    assert coded.score == pytest.approx(dense.score, rel=1e-6)
    assert coded.model.predict(frame) == pytest.approx(dense.model.predict(frame), abs=1e-6)
    assert method != "full" or coded.model.estimation == "Firth"


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_hold_on_weights_borrowed_from_afar(seed, shape, logistic, monkeypatch):
    for name, value in (("FEWEST_TO_BORROW", 1), ("MOST_DRIFT", 5), ("MOST_RATIO", 1e3)):
        monkeypatch.setattr(expansion, name, value)
    frame = synthetic(seed, shape, logistic, rows=400, columns=9)
    twin = Refitter(frame, logistic)
    for search, options in SEARCHES.items():
        assert_takes_the_twins_moves(fewfit.select(frame, "y", **options), twin, search)


def test_a_long_walk_borrows_most_of_its_hessians(monkeypatch):
    frame, calls, gram = synthetic(0, rows=3000, columns=90), [], kernels.weighted_gram
    frame["y"] = np.random.default_rng(0).integers(2, size=3000)
    monkeypatch.setattr(
        kernels, "weighted_gram", lambda *given: calls.append(len(given[3])) or gram(*given)
    )
    found = fewfit.select(frame, "y", "backward")
    assert len(found.terms) < 40
    assert sum(size >= 40 for size in calls) < 5
