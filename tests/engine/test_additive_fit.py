"""The additive engine against slow, obvious twins."""

import itertools

import numpy as np
import pytest
from scipy import optimize, stats

from fewfit.engine import kernels
from fewfit.engine.additive.axes import Kind, LevelAxis, NumberAxis
from fewfit.engine.additive.blocks import Offers
from fewfit.engine.additive.posterior import VARIANCES, Posterior, gains, worth
from fewfit.engine.additive.shapes import Shapes
from fewfit.engine.families import FAMILIES, LINEAR
from fewfit.engine.interpolation import interpolated, slots_of

every_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)


def problem(family):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(-2, 2, 300), rng.integers(4, size=300).astype(float)
    y = np.sin(2 * x) + z / 2 * (x > 0) - 0.4 + rng.logistic(size=300)
    y = (y > 0).astype(float) if family.has_classes else y
    offers = Offers({0: NumberAxis(x, 0.0, False), 1: LevelAxis(z, 4, y)})
    posterior = Posterior(family, 0.0)
    posterior.blocks = [
        *offers.singles([0, 1], [Kind.PLAIN, Kind.BEND]),
        offers.smooth_pair((0, 1), Kind.COARSE),
    ]
    columns = [block.on([(x, z)[j] for j in block.axes]) for block in posterior.blocks]
    for block, own in zip(posterior.blocks, columns, strict=True):
        assert block.rough == pytest.approx(own, abs=1e-5)
        block.variance = 0.3
    return posterior, np.vstack([np.ones(300), *columns]), y


def objective(posterior, X, y):
    """Minus the log posterior, with the variances as they stand."""
    precision = np.concatenate([[1e-8], *([1 / b.variance] * len(b) for b in posterior.blocks)])
    return lambda beta: (
        (posterior.family.deviance(y, beta @ X) / posterior.dispersion + precision @ beta**2) / 2
    )


@every_family
def test_the_mode_and_its_curvature(family):
    posterior, X, y = problem(family)
    posterior.settle(
        lambda: [(X[:, :100], y[:100], None), (X[:, 100:], y[100:], None)], 1e-12, tuning=0
    )
    cost, beta = objective(posterior, X, y), posterior.beta
    assert beta == pytest.approx(optimize.minimize(cost, np.zeros(len(X)), tol=1e-7).x, abs=1e-4)
    steps = 1e-3 * np.eye(len(X))
    hessian = [
        [
            (cost(beta + a + b) - cost(beta + a - b) - cost(beta - a + b) + cost(beta - a - b))
            / 4e-6
            for a in steps
        ]
        for b in steps
    ]
    assert posterior.root @ posterior.root.T == pytest.approx(np.linalg.inv(hessian), abs=1e-4)


def log_evidence(posterior, X, y, variances):
    """Exact for a numeric target: y is normal, with every coefficient integrated out."""
    prior = np.repeat([1e4, *variances], np.diff(posterior.starts))
    return stats.multivariate_normal(
        cov=X.T * prior @ X + posterior.dispersion * np.eye(len(y))
    ).logpdf(y)


def test_worth_and_gain_are_changes_in_the_exact_evidence():
    posterior, X, y = problem(LINEAR)
    posterior.settle(lambda: [(X, y, None)], 0, tuning=0)
    covariance, starts = posterior.root @ posterior.root.T, posterior.starts
    whole = log_evidence(posterior, X, y, [0.3] * 4)
    for index in range(4):
        own = slice(*starts[index + 1 : index + 3])
        lost = whole - log_evidence(posterior, X, y, 0.3 * (np.arange(4) != index))
        assert worth(posterior.beta[own], covariance[own, own], 0.3) == pytest.approx(
            lost, abs=1e-3
        )

    without, Z, rest = Posterior(LINEAR, 0.0), X[starts[-2] :], X[: starts[-2]]
    without.blocks = posterior.blocks[:3]
    without.settle(lambda: [(rest, y, None)], 0, tuning=0)
    cross = Z @ rest.T @ without.root
    gain, variance = gains(Z @ Z.T - cross @ cross.T, Z @ (y - without.beta @ rest))
    each = [log_evidence(posterior, X, y, [0.3, 0.3, 0.3, own]) for own in [0, *VARIANCES]]
    assert (gain, variance) == pytest.approx(
        (max(each[1:]) - each[0], VARIANCES[np.argmax(each[1:])]), abs=1e-3
    )


def test_tuned_variances_maximise_the_evidence():
    posterior, X, y = problem(LINEAR)
    for _ in range(100):
        posterior.settle(lambda: [(X, y, None)], 0)
    tuned = np.array([block.variance for block in posterior.blocks])
    best = log_evidence(posterior, X, y, tuned)
    for index, factor in itertools.product(range(4), (0.7, 1.4)):
        assert (
            log_evidence(posterior, X, y, tuned * np.where(np.arange(4) == index, factor, 1))
            < best + 1e-3
        )


@every_family
def test_the_monotone_fit_is_the_constrained_optimum(family):
    posterior, X, y = problem(family)
    posterior.settle(lambda: [(X, y, None)], 1e-9, tuning=0)
    posterior.settle(
        lambda: [(X, y, None)],
        1e-12,
        tuning=0,
        constraint=Shapes(posterior, {0: 1}).nearest_monotone,
    )
    knots, rises = posterior.blocks[1].bases[0].knots, []
    for level in (0, 1, 2, 3):
        points = (knots, np.full(len(knots), level))
        columns = np.vstack(
            [block.on([points[j] for j in block.axes]) for block in posterior.blocks]
        )
        rises.append(np.diff(np.vstack([np.ones(len(knots)), columns])).T)
    cost, rising = objective(posterior, X, y), optimize.LinearConstraint(np.vstack(rises), 0)
    twin = optimize.minimize(
        cost, np.zeros(len(X)), constraints=rising, tol=1e-10, options={"maxiter": 500}
    )
    assert (np.vstack(rises) @ posterior.beta).min() > -1e-7
    assert cost(posterior.beta) == pytest.approx(twin.fun, abs=1e-4)


@pytest.mark.parametrize("second_bins", [1, 5])
def test_the_best_corner_equals_brute_force(second_bins):
    rng = np.random.default_rng(0)
    first, second = (rng.integers(count, size=120).astype(np.uint8) for count in (7, second_bins))
    residual, weight = rng.normal(size=120), rng.random(120)

    def gain(a, b):
        parts = [((first > a) == up) & ((second > b) == right) for up in (0, 1) for right in (0, 1)]
        return sum(
            residual[own].sum() ** 2 / (weight[own].sum() + 0.5) for own in parts if own.sum() >= 8
        )

    best = max(
        itertools.product(range(6), range(max(second_bins - 1, 1))), key=lambda cut: gain(*cut)
    )
    found = kernels.best_corner(first, second, 7, second_bins, residual, weight, 0.5, 8)
    assert found == pytest.approx((gain(*best), *best))


def test_interpolation_is_straight_between_knots_and_flat_beyond():
    knots, table = np.array([0.0, 1, 4]), np.array([[2.0], [-1], [5], [9]])
    values = np.array([-7, 0, 0.25, 1, 3, 4, 1e30, np.nan])
    expected = np.append(np.interp(values[:-1], knots, table[:3, 0]), 9)
    assert interpolated(table, slots_of(values, knots))[0] == pytest.approx(expected)
