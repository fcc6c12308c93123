"""The contract that every method keeps, and the model files that they write."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.manifold import Isomap
from support import synthetic

import fewfit
from fewfit.methods import DEFAULT_METHODS, DEFAULT_RUN, KINDS

every_method = pytest.mark.parametrize("method", DEFAULT_METHODS)
UNNAMED_KINDS = set(KINDS) - {entry["kind"] for entry in DEFAULT_METHODS.values()}


def in_both_families(methods):
    cases = [
        (name, logistic)
        for name in methods
        for logistic in (True, False)
        if logistic or name != "scorecard"
    ]
    return pytest.mark.parametrize(("method", "logistic"), cases)


@in_both_families([*DEFAULT_METHODS, *sorted(UNNAMED_KINDS)])
def test_contract(method, logistic, tmp_path):
    frame = synthetic(4, "categorical", logistic)
    frame.loc[::9, "x3"] = np.nan
    before = frame.copy()
    found = fewfit.select(frame, "y", method, force=["x1", "x6"])
    pd.testing.assert_frame_equal(frame, before)
    assert {"x1", "x6"} <= set(found.terms) <= set(frame) - {"y"}
    assert np.isfinite(found.score)
    assert "<table" in found._repr_html_()

    predictions = found.model.predict(frame)
    assert (
        fewfit.select(frame, "y", method, force=["x1", "x6"]).model.predict(frame) == predictions
    ).all()
    found.model.save(tmp_path / "model.json")
    loaded = fewfit.load_model(tmp_path / "model.json")
    assert (loaded.predict(frame[found.terms[::-1]].assign(extra="x")) == predictions).all()
    assert [loaded.predict(frame.iloc[[row]])[0] for row in (0, 7, 50)] == predictions[
        [0, 7, 50]
    ].tolist()
    if found.model.estimation == "maximum likelihood":
        assert predictions.mean() == pytest.approx(frame["y"].mean())


@every_method
def test_scale_and_offset_change_nothing(method):
    frame = synthetic(1)
    stretched = frame.assign(x0=frame["x0"] + 1e9, x1=frame["x1"] * 1e-9, x2=frame["x2"] * 1e12)
    first, second = (fewfit.select(table, "y", method) for table in (frame, stretched))
    assert first.terms == second.terms
    assert first.model.predict(frame) == pytest.approx(second.model.predict(stretched), abs=1e-5)


@in_both_families(DEFAULT_METHODS)
def test_more_columns_than_rows(method, logistic):
    frame = synthetic(0, logistic=logistic, rows=60, columns=90)
    if method in ("full", "backward", "stepwise", "exhaustive"):
        with pytest.raises(fewfit.FewfitError, match="91 coefficients cannot be fitted on 60 rows"):
            fewfit.select(frame, "y", method)
    else:
        model = fewfit.select(frame.assign(copy=-frame["x3"]), "y", method).model
        assert "copy" not in model.terms
        assert model.size <= 7 or model.estimation == "penalised"


@pytest.mark.parametrize("method", DEFAULT_RUN)
def test_a_perfect_linear_fit_keeps_the_variables_that_make_it(method):
    frame = synthetic(0, logistic=False)
    frame["y"] = 2 * frame["x1"] - frame["x5"]
    terms = fewfit.select(frame, "y", method).terms
    assert {"x1", "x5"} <= set(terms)
    if method in ("backward", "stepwise", "exhaustive", "ga"):
        assert terms == ["x1", "x5"]


def penalised_likelihood(beta, X, y):
    eta = X @ beta
    information = (X.T * special.expit(eta) * special.expit(-eta)) @ X
    return np.logaddexp(0, eta).sum() - y @ eta - np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("complete", [True, False])
def test_separation_is_named_and_refitted_by_firth(complete):
    frame = synthetic(0, rows=80, columns=2)
    frame["tell"] = (
        (frame["y"] - 0.5) * (1 + frame["x1"] ** 2)
        if complete
        else frame["y"] * (frame.index < 12) * 1.0
    )
    found = fewfit.select(frame, "y", "forward")
    assert found.model.estimation == "Firth"
    assert found.warnings[0].startswith(
        f"{'Complete' if complete else 'Quasi-complete'} separation by tell:"
    )
    if complete:
        assert found.score == 4  # the infimum of the deviance, plus two parameters
    X = np.column_stack([np.ones(80), frame[found.terms]])
    plain = optimize.minimize(
        penalised_likelihood, np.zeros(X.shape[1]), (X, frame["y"].to_numpy()), tol=1e-10
    )
    assert found.coefficients["estimate"].tolist() == pytest.approx(plain.x, abs=1e-4)


def test_isomap_matches_scikit_learn_on_new_rows():
    frame, new = synthetic(0, logistic=False, rows=200), synthetic(1, logistic=False, rows=30)
    found = fewfit.select(frame, "y", "isomap", components=3, penalty=0)
    X = frame.drop(columns="y")
    twin = Isomap(n_neighbors=10, n_components=3).fit((X - X.mean()) / X.std())
    line = np.linalg.lstsq(np.column_stack([np.ones(200), twin.embedding_]), frame["y"])[0]
    expected = line[0] + twin.transform((new[X.columns] - X.mean()) / X.std()) @ line[1:]
    assert found.model.predict(new) == pytest.approx(expected, abs=1e-6)


def test_isomap_caps_its_rows_and_bridges_islands():
    frame = synthetic(0, rows=300)
    frame.loc[:149, ["x0", "x1", "x2", "x3"]] += 100
    found = fewfit.select(frame, "y", "isomap", max_rows=80, neighbors=3, penalty=0)
    assert len(found.model.projection.points) == 80
    assert np.isfinite(found.model.predict(frame)).all()
