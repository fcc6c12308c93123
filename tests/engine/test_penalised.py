"""Penalised fits, checked by their optimality conditions and against plain cross-validation."""

import numpy as np
import pytest
from scipy import special
from support import SHAPES, synthetic
from twins import Refitter

import fewfit
from fewfit.engine.threads import confined


def optimality_gap(frame, found, alpha, logistic, force=()):
    """The largest violation of the subgradient conditions, as a share of lambda."""
    twin, strength, n = Refitter(frame, logistic), found.details["lambda"], len(frame)
    predictions = found.model.predict(frame)
    residual = twin.y - predictions
    gaps = [abs(residual.mean())]
    weights = dict(
        zip(
            found.terms,
            np.split(found.model.coefficients, found.model.encoding.starts[1:-1] - 1),
            strict=False,
        )
    )
    factor = len(twin.names) / (len(twin.names) - len(force))
    for name, block in twin.blocks.items():
        basis = np.linalg.qr(block)[0] * np.sqrt(n)
        gradient = basis.T @ residual / n
        l1 = strength * factor * alpha * np.sqrt(block.shape[1]) * (name not in force)
        l2 = (
            strength
            * factor
            * (1 - alpha)
            / (1 if logistic else twin.y.std())
            * (name not in force)
        )
        if name in weights:
            beta = basis.T @ (block @ weights[name]) * np.sqrt((n - 1) / n) / n
            gaps.append(np.linalg.norm(gradient - l2 * beta - l1 * beta / np.linalg.norm(beta)))
        else:
            gaps.append(np.linalg.norm(gradient) - l1)
    return max(gaps) / strength


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_fits_meet_their_optimality_conditions(seed, shape, logistic):
    frame = synthetic(seed, shape, logistic)
    for method, alpha, force in (("lasso", 1, []), ("elastic_net", 0.5, ["x2"]), ("ridge", 0, [])):
        found = fewfit.select(frame, "y", method, force=force)
        assert not found.warnings
        assert optimality_gap(frame, found, alpha, logistic, force) < 1e-4


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("shape", ["correlated", "categorical"])
def test_wide_fits_meet_their_optimality_conditions(shape, logistic):
    frame = synthetic(3, shape, logistic, rows=60, columns=150)
    for method, alpha in (("lasso", 1), ("elastic_net", 0.5), ("ridge", 0)):
        found = fewfit.select(frame, "y", method)
        assert found.tables["path"]["lambda"][1] / found.tables["path"]["lambda"][
            0
        ] == pytest.approx(0.01 ** (1 / 99))
        assert optimality_gap(frame, found, alpha, logistic) < 1e-4


@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize("logistic", [True, False])
def test_cross_validation_equals_fitting_each_fold_alone(logistic, relax):
    frame, lambdas = synthetic(2, logistic=logistic), [0.2, 0.05, 0.01]
    folds, losses = np.arange(len(frame)) % 4, np.zeros(3)
    for fold in range(4):
        train, rest = frame[folds != fold], frame[folds == fold]
        for index, strength in enumerate(lambdas):
            fit = fewfit.select(train, "y", "lasso", lambdas=[strength])
            if relax and fit.terms:
                fit = fewfit.select(train[[*fit.terms, "y"]], "y", "full")
            p = fit.model.predict(rest)
            loss = (
                -2 * special.xlogy(1, np.abs(1 - rest["y"] - p))
                if logistic
                else (rest["y"] - p) ** 2
            )
            losses[index] += loss.sum() / len(frame)
    found = fewfit.select(frame, "y", "lasso", relax=relax, lambdas=lambdas, fold_ids=folds)
    assert found.tables["path"]["cv_loss"] == pytest.approx(losses, rel=1e-4)
    if relax:
        refit = fewfit.select(frame[[*found.terms, "y"]], "y", "full")
        assert found.model.predict(frame) == pytest.approx(refit.model.predict(frame))


@pytest.mark.parametrize("huge", [-999, 99_999, 999_999_999])
@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize(("method", "alpha"), [("lasso", 1), ("ridge", 0)])
def test_a_wild_cell_leaves_every_fold_at_its_optimum(method, alpha, logistic, huge):
    """The fold that holds the cell out must still fit its variable, on that fold's own scale."""
    frame, folds = synthetic(2, logistic=logistic), np.arange(160) % 4
    frame["x0"] += frame["y"]
    frame.loc[frame["y"].idxmin(), "x0"] = huge
    found = fewfit.select(frame, "y", method, lambdas=[0.01], fold_ids=folds)
    assert optimality_gap(frame, found, alpha, logistic) < 1e-4
    loss = 0
    for fold in range(4):
        train, rest = frame[folds != fold], frame[folds == fold]
        fit = fewfit.select(train, "y", method, lambdas=[0.01])
        assert optimality_gap(train, fit, alpha, logistic) < 1e-4
        p = fit.model.predict(rest)
        likelihood = np.abs(1 - rest["y"] - p).clip(1e-5, 1 - 1e-5)
        loss += (-2 * np.log(likelihood) if logistic else (rest["y"] - p) ** 2).sum()
    assert found.score == pytest.approx(loss / len(frame), rel=1e-3)


def test_threads_do_not_change_the_path():
    frame = synthetic(0, rows=6000, columns=40)
    with confined(1):
        alone = fewfit.select(frame, "y", "lasso").table("path")
    with confined(2):
        assert fewfit.select(frame, "y", "lasso").table("path").equals(alone)
