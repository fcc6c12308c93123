"""Coefficient tables by either route, against statsmodels on the raw columns."""

import pandas as pd
import pytest
import statsmodels.api as sm
from support import synthetic

import fewfit
from fewfit.model import inference


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("small", [True, False])
def test_inference_equals_statsmodels(logistic, small, monkeypatch):
    if not small:
        monkeypatch.setattr(inference, "MOST_STATSMODELS_CELLS", 0)
    frame = synthetic(3, "categorical", logistic, rows=300).assign(
        x0=lambda own: own["x0"] * 50 + 400
    )
    found = fewfit.select(frame, "y", "full")
    own = inference.Inference(found.model, found.train)
    assert own.suits_statsmodels == small
    X = pd.get_dummies(frame.drop(columns="y"), prefix_sep="[", drop_first=True, dtype=float)
    X = sm.add_constant(X[[name.removesuffix("]") for name in found.model.features]])
    twin = sm.Logit(frame["y"], X).fit(disp=False) if logistic else sm.OLS(frame["y"], X).fit()
    expected = pd.concat([twin.params, twin.bse, twin.pvalues, twin.conf_int()], axis=1)
    table = found.coefficients[["estimate", "se", "p", "low", "high"]]
    assert table.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6)
    assert own.statistics()["loglik"] == pytest.approx(twin.llf)
