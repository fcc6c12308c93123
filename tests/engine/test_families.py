"""Each family's members agree with one another, and with statsmodels."""

import numpy as np
import pytest

from fewfit.engine.families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_family_is_consistent(family):
    rng, step = np.random.default_rng(0), 1e-4
    eta, y = rng.normal(size=50), rng.integers(2, size=50).astype(float)
    down, here, up = (family.row_deviances(y, eta + shift) for shift in (-step, 0, step))
    assert (down - up) / (4 * step) == pytest.approx(family.residuals(y, eta), abs=1e-7)
    assert (up - 2 * here + down) / (2 * step**2) == pytest.approx(family.weights(eta), abs=1e-5)
    assert family.link(family.mean(eta)) == pytest.approx(eta)
    twin = family.glm(y, np.array([np.ones(50), eta]))
    fitted = twin.params[0] + twin.params[1] * eta
    assert family.deviance(y, fitted) == pytest.approx(twin.deviance)
    assert family.held_out_deviance(y, fitted.copy(), None) == pytest.approx(twin.deviance)
    assert family.null_deviance(50, y.mean(), y.var()) == pytest.approx(twin.null_deviance)
    assert family.deviance_at(family.misfit(12.5, 50), 50) == pytest.approx(12.5)
    assert {family.loss, family.merit, *family.compared} <= family.measure(
        y, family.mean(eta)
    ).keys()
