"""Splines, interactions, baselines, pooled levels, a logged target and a limit on variables."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import ROOT, moves_of, reference, synthetic

import fewfit
from fewfit.methods import DEFAULT_RUN

STUDIES = {
    "german_credit": (
        ["good_bad", "checking", "duration", "amount", "savings", "age", "housing", "existcr"],
        {
            "positive": "bad", "categorical": ["checking", "housing"], "splines": ["amount"],
            "interactions": [
                ["duration", "age"], ["checking", "housing"], ["checking", "savings"], ["age", "existcr"],
            ],
        },
    ),
    "toyota_corolla": (
        ["Price", "Age_08_04", "KM", "Fuel_Type", "HP", "Met_Color", "Doors"],
        {
            "log": ["Price"], "splines": ["Age_08_04"],
            "interactions": [["KM", "Fuel_Type"], ["KM", "HP"], ["Met_Color", "Doors"]],
        },
    ),
}  # fmt: skip
PAIRS = [["x0", "x1"], ["x2", "x3"], ["x0", "x4"]]


def parts(move):
    return move[0], set(re.sub(r"rcs\((.*)\)", r"\1", move[2:]).split(":"))


@pytest.mark.parametrize("name", STUDIES)
def test_stepwise_takes_the_moves_of_r(name):
    columns, settings = STUDIES[name]
    frame = fewfit.read_table(ROOT / f"data/{name}.csv")[columns]
    for search, expected in reference("declared_terms")[name].items():
        found = fewfit.select(frame, columns[0], search, **settings)
        assert [*map(parts, moves_of(found))] == [*map(parts, expected["moves"])]
        assert found.table("steps")["deviance"].iloc[-1] == pytest.approx(expected["deviance"])


def crossed(logistic):
    """x2 and x3 matter only together, so a search that ignores hierarchy would drop them."""
    frame = synthetic(0, "categorical", False, rows=300, columns=5)
    y = frame["x0"] + 1.5 * frame["x2"] * frame["x3"] + np.random.default_rng(1).logistic(size=300)
    return frame.assign(y=(y > y.median()) * 1 if logistic else y)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("most", [None, 2])
def test_best_subsets_and_the_ga_equal_brute_force_over_hierarchical_models(logistic, most):
    frame, best = crossed(logistic), []
    names = [f"x{j}" for j in range(5)]
    for mains in (
        set(own) for size in range((most or 5) + 1) for own in itertools.combinations(names, size)
    ):
        allowed = [":".join(pair) for pair in PAIRS if mains.issuperset(pair)]
        for joint in (own for size in range(4) for own in itertools.combinations(allowed, size)):
            formula = "y ~ " + " + ".join(["1", *mains, *joint])
            fit = (
                smf.logit(formula, frame).fit(disp=False)
                if logistic
                else smf.ols(formula, frame).fit()
            )
            best.append((fit.aic, {*mains, *joint}))
    for method in ("exhaustive", "ga"):
        found = fewfit.select(frame, "y", method, interactions=PAIRS, max_variables=most)
        assert set(found.terms) == min(best, key=lambda each: each[0])[1]


@pytest.mark.parametrize("method", ["forward", "backward", "stepwise"])
@pytest.mark.parametrize("criterion", ["aic", "p_value"])
def test_a_walk_keeps_to_the_limit(method, criterion):
    frame = synthetic(0, rows=600, columns=15)
    assert len(fewfit.select(frame, "y", method, criterion=criterion).terms) > 2
    found = fewfit.select(frame, "y", method, criterion=criterion, max_variables=2, force=["x6"])
    assert (len(found.terms), "x6" in found.terms, found.warnings) == (2, True, [])


@pytest.mark.parametrize("method", DEFAULT_RUN)
def test_every_method_saves_and_scores_declared_terms(method, tmp_path):
    frame = crossed(False).assign(y=lambda own: np.exp(own["y"] / 4))
    frame.loc[::9, "x0"], frame.loc[:5, "x1"] = np.nan, list("aabbcc")
    found = fewfit.select(
        frame, "y", method, interactions=PAIRS, splines=["x0"], log=["y"], min_level=10
    )
    found.model.save(tmp_path / "model.json")
    new = frame.assign(x1=["new", *frame["x1"][1:]])
    assert (
        fewfit.load_model(tmp_path / "model.json").predict(new) == found.model.predict(new)
    ).all()
    assert "x2:x3" in found.terms or method in ("forward", "additive")
    assert (frame["y"] / found.model.predict(frame)).mean() == pytest.approx(1)


def test_a_spline_is_straight_beyond_its_knots():
    frame = synthetic(0, logistic=False, rows=400, columns=1).assign(
        y=lambda own: np.sin(own["x0"])
    )
    model = fewfit.select(frame, "y", "full", splines=["x0"]).model
    assert model.features == ["x0", "x0'", "x0''"]
    for values in (np.arange(2.0, 9), -np.arange(2.0, 9)):
        assert np.diff(model.predict(pd.DataFrame({"x0": values})), 2) == pytest.approx(0, abs=1e-9)


def test_a_logged_target_is_judged_in_its_own_units(tmp_path):
    frame = synthetic(0, logistic=False, rows=300).assign(y=lambda own: 1000 * np.exp(own["y"] / 3))
    study = fewfit.compare(
        frame, "y", run=["full"], split={"kind": "head", "train": 200}, data={"log": ["y"]}
    )
    errors = frame["y"][200:] - study.model.predict(frame[200:])
    method = study.summary["methods"]["full"]
    assert method["test"]["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert 0.5 < method["resampled"]["rmse"] / method["train"]["rmse"] < 2
    study.save(tmp_path)
    assert "log(y) = " in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_baselines_and_pooled_levels():
    frame = synthetic(0, logistic=False, rows=200, columns=1)
    frame["size"] = np.repeat(["small", "medium", "large", "huge", "tiny"], [90, 60, 40, 6, 4])

    def levels(table=frame, **settings):
        model = fewfit.select(table, "y", "full", **settings).model
        return [name[5:-1] for name in model.features[1:]], model.predict(frame)

    usual, fitted = levels()
    assert usual == ["large", "medium", "small", "tiny"]
    ordered = frame.astype(
        {"size": pd.CategoricalDtype(["tiny", "small", "medium", "large", "huge"])}
    )
    assert levels(ordered) == (["small", "medium", "large", "huge"], pytest.approx(fitted))
    assert levels(reference={"size": "Small"}) == (
        ["huge", "large", "medium", "tiny"],
        pytest.approx(fitted),
    )
    merged = frame.replace({"huge": "z", "tiny": "z"})
    expected = fewfit.select(merged, "y", "full").model.predict(merged)
    assert levels(min_level=10) == (["medium", "small", "(other)"], pytest.approx(expected))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"splines": ["x1"]}, "x1 is categorical, and has no curve"),
        ({"interactions": [["x0", "y"]]}, "y is the target"),
        ({"interactions": [["x0", "x0"]]}, "needs two variables"),
        ({"interactions": [["x0"]]}, "at least 2 items"),
        ({"reference": {"x1": "levl 0"}}, "Did you mean 'level 0'"),
        ({"reference": {"x0": 1}}, "holds numbers"),
        ({"log": ["y"]}, "holds classes"),
    ],
)
def test_faulty_declarations_are_named(settings, message):
    with pytest.raises(fewfit.FewfitError, match=message):
        fewfit.select(synthetic(0, "categorical"), "y", **settings)


def test_interactions_have_the_coefficients_of_raw_products():
    frame = crossed(False).assign(x0=lambda own: own["x0"] + 2000, x3=lambda own: own["x3"] - 30)
    found = fewfit.select(frame, "y", "full", interactions=PAIRS).coefficients
    twin = smf.ols("y ~ x0 * x1 + x2 * x3 + x0 * x4", frame).fit()
    expected = pd.concat([twin.params, twin.bse], axis=1)
    expected.index = expected.index.str.replace("T.", "").str.replace("Intercept", "(Intercept)")
    assert found[["estimate", "se"]].to_numpy() == pytest.approx(
        expected.loc[found.index].to_numpy(), rel=1e-5
    )


@pytest.mark.parametrize("method", ["full", "ridge", "lasso", "pca"])
def test_an_interaction_ignores_its_variables_origins(method):
    frame = crossed(False)
    far = frame.assign(x2=frame["x2"] + 1e5, x3=frame["x3"] + 2020)
    near_fit, far_fit = (
        fewfit.select(own, "y", method, interactions=PAIRS).model for own in (frame, far)
    )
    assert far_fit.predict(far) == pytest.approx(near_fit.predict(frame), abs=1e-6)


def test_levels_never_seen_together_are_flagged():
    frame = crossed(False).assign(h=["x", "y"] * 150)
    unseen = (frame["x1"] == "level 0") & (frame["h"] == "y")
    model = fewfit.select(frame[~unseen], "y", "full", interactions=[["x1", "h"]]).model
    assert model.score(frame)["flags"].str.contains("never seen together").equals(unseen)


def test_a_spike_leaves_a_spline_its_knots_and_names_cannot_clash():
    frame = crossed(False).assign(x0=lambda own: own["x0"].clip(lower=0.3))
    assert "x0''" in fewfit.select(frame, "y", "full", splines=["x0"]).model.features
    with pytest.raises(fewfit.FewfitError, match="two terms would be named x2:x3"):
        fewfit.select(frame.rename(columns={"x4": "x2:x3"}), "y", interactions=[["x2", "x3"]])
