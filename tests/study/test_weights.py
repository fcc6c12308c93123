"""Counts, sampling weights and a prior, through every method and figure."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from real_tables import SOURCES, load, roughened
from scipy import optimize, special
from sklearn import metrics
from support import (
    ROOT,
    SEARCHES,
    SEEDS,
    SHAPES,
    assert_takes_the_twins_moves,
    reference,
    synthetic,
)
from twins import Refitter

import fewfit
from fewfit.methods import DEFAULT_METHODS

QUICK = {"run": ["forward", "lasso", "additive"], "resampling": {"folds": 3}}


def with_weights(frame, seed=0):
    return frame.assign(w=np.random.default_rng(seed).lognormal(0, 1, len(frame)))


def twin_of(frame, logistic):
    w, y = frame["w"].to_numpy(), frame["y"].to_numpy()
    squares = (y - np.average(y, weights=w)) ** 2
    return Refitter(frame.drop(columns="w"), logistic, w * (w @ squares) / (w**2 @ squares))


@pytest.mark.parametrize("family", ["logistic", "linear"])
def test_sampling_weights_give_the_numbers_of_svyglm_and_glmnet(family):
    expected = reference("weights")[family]
    table = fewfit.read_table(ROOT / "data" / expected["file"])
    y = table[expected["target"]] if family == "linear" else table[expected["target"]].eq("bad") * 1
    weights = (1 + np.arange(len(y)) % 7) ** 2 * np.where(y > y.mean(), 1, 3)
    frame = table[expected["variables"]].assign(y=y, w=weights)
    found = fewfit.select(frame, "y", "full", weights="w").coefficients
    assert found[["estimate", "se", "t", "p"]].to_numpy() == pytest.approx(
        np.array(expected["coefficients"]), rel=1e-6
    )

    options = {"weights": "w", "fold_ids": np.arange(len(y)) % 10}
    grid = fewfit.select(frame, "y", "elastic_net", **options).table("path")["lambda"]
    assert grid[:40].tolist() == pytest.approx(expected["lambda"])
    path = fewfit.select(frame, "y", "elastic_net", lambdas=expected["lambda"], **options).table(
        "path"
    )
    assert path["cv_loss"].tolist() == pytest.approx(expected["cv_loss"], rel=1e-5)
    assert path["cv_se"].tolist() == pytest.approx(expected["cv_se"], rel=1e-4)
    one = fewfit.select(frame, "y", "elastic_net", lambdas=expected["lambda"][19:20], **options)
    estimates = one.coefficients["estimate"].reindex(found.index, fill_value=0)
    assert estimates.tolist() == pytest.approx(expected["penalised"], rel=1e-5)


def check_searches(frame, logistic, most_terms=7):
    twin = twin_of(frame, logistic)
    settings = {
        "weights": "w",
        "numeric": [name for name in twin.columns if frame[name].dtype == float],
    }
    for search, options in SEARCHES.items():
        found = fewfit.select(frame, "y", **options, **settings)
        assert_takes_the_twins_moves(found, twin, search)
    if len(twin.names) <= most_terms:
        best = min(twin.score(terms, "bic") for terms in twin.every_subset())
        assert fewfit.select(
            frame, "y", "exhaustive", criterion="bic", **settings
        ).score == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS[::3])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("logistic", [True, False])
def test_weighted_searches_equal_their_twin(seed, shape, logistic):
    check_searches(with_weights(synthetic(seed, shape, logistic), seed), logistic)


@pytest.mark.parametrize(
    "name",
    [
        name if name in ("HMDA", "credit_data") else pytest.param(name, marks=pytest.mark.real)
        for name in SOURCES
    ],
)
def test_weighted_searches_equal_their_twin_on_separated_real_tables(name):
    frame = with_weights(roughened(load(SOURCES[name]), 400, 0))
    check_searches(frame, SOURCES[name].positive is not None)


@pytest.mark.parametrize("logistic", [True, False])
def test_a_wide_weighted_path_equals_that_of_repeated_rows(logistic):
    frame = synthetic(0, logistic=logistic, rows=40, columns=90).assign(
        w=np.arange(40) % 2 + 1, fold=np.arange(40) % 5
    )
    repeated = frame.loc[frame.index.repeat(frame["w"])]
    options = {"lambdas": [0.2, 0.1], "exclude": ["fold", "w"]}
    weighted = fewfit.select(
        frame, "y", "elastic_net", weights="w", fold_ids=frame["fold"], **options
    )
    plain = fewfit.select(repeated, "y", "elastic_net", fold_ids=repeated["fold"], **options)
    assert weighted.model.predict(frame) == pytest.approx(plain.model.predict(frame), abs=1e-5)
    assert weighted.score == pytest.approx(plain.score, rel=1e-3)


def test_weighted_firth_maximises_the_penalised_likelihood():
    frame = with_weights(synthetic(0, rows=80, columns=2))
    frame["tell"] = frame["y"] * (frame.index < 12) * 1.0
    found, mass = fewfit.select(frame, "y", "full", weights="w"), twin_of(frame, True).mass
    X, y = sm.add_constant(frame[found.terms].to_numpy()), frame["y"].to_numpy()

    def loss(beta):
        p = special.expit(X @ beta)
        return (
            mass @ (np.logaddexp(0, X @ beta) - y * (X @ beta))
            - np.linalg.slogdet(X.T * mass * p * (1 - p) @ X)[1] / 2
        )

    assert found.coefficients["estimate"].tolist() == pytest.approx(
        optimize.minimize(loss, np.zeros(4), tol=1e-10).x, abs=1e-4
    )
    assert found.coefficients.loc["tell", "se"] > 1


@pytest.mark.parametrize("method", DEFAULT_METHODS)
def test_every_method_follows_the_heavy_rows_at_any_scale(method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((600, 3)), columns=["a", "b", "c"])
    heavy = np.arange(600) < 250
    frame = frame.assign(
        y=(np.where(heavy, 3, -3) * frame["a"] + rng.logistic(size=600) > 0) * 1,
        w=np.where(heavy, 30, 1),
    )
    first, second = (
        fewfit.select(own, "y", method, weights="w").model
        for own in (frame, frame.assign(w=frame["w"] * 1e-7))
    )
    assert metrics.roc_auc_score(frame["y"][heavy], first.predict(frame[heavy])) > 0.85
    assert first.predict(frame) == pytest.approx(second.predict(frame), abs=1e-9)


def test_a_row_that_outweighs_the_rest_is_a_warning():
    frame = synthetic(0).assign(w=[1e4] + [1] * 159)
    assert (
        "A few rows decide everything"
        in fewfit.select(frame, "y", "ridge", weights="w").warnings[0]
    )


def test_unequal_weights_let_in_no_more_noise():
    rng, kept = np.random.default_rng(0), []
    for _ in range(12):
        frame = pd.DataFrame(rng.standard_normal((600, 20))).assign(
            y=rng.integers(2, size=600), w=rng.uniform(0.1, 1, 600) ** 3
        )
        frame["w"] *= np.where(frame["y"], 1, 20)
        kept.append(len(fewfit.select(frame, "y", "forward", weights="w").terms) / 20)
    assert np.mean(kept) == pytest.approx(0.157, abs=0.07)  # the chance that chi-square passes 2


@pytest.mark.parametrize("resampling", [{"folds": 3}, {"kind": "bootstrap", "bootstraps": 3}])
def test_a_study_with_counts_is_the_study_of_repeated_rows(resampling):
    frame = synthetic(0, "categorical").assign(n=np.arange(160) % 4)
    frame.loc[::11, "x0"] = np.nan
    settings = QUICK | {"resampling": resampling}
    counted = fewfit.compare(frame, "y", data={"counts": "n"}, **settings)
    repeated = fewfit.compare(
        frame.loc[frame.index.repeat(frame["n"])].drop(columns="n"), "y", **settings
    )
    assert counted.summary["methods"] == repeated.summary["methods"]
    assert any("give them as data.weights" in text for text in counted.summary["warnings"])


def test_weighted_metrics_cutoffs_and_diagnostics():
    frame = with_weights(synthetic(0, rows=500))
    split = {"kind": "head", "train": 350}
    study = fewfit.compare(
        frame,
        "y",
        data={"weights": "w"},
        split=split,
        cutoff={"cost_fn": 3},
        run=["full"],
        resampling={"kind": "none"},
    )
    train, test, found = frame[:350], frame[350:], study.summary["methods"]["full"]
    y, p, w = test["y"], study.model.predict(test), test["w"]
    assert [found["test"][key] for key in ("auc", "log_loss", "brier", "kappa")] == pytest.approx([
        metrics.roc_auc_score(y, p, sample_weight=w), metrics.log_loss(y, p, sample_weight=w),
        metrics.brier_score_loss(y, p, sample_weight=w),
        metrics.cohen_kappa_score(y, p >= 0.5, sample_weight=w),
    ])  # fmt: skip
    assert study.table("test_auc")["auc"][0] == pytest.approx(found["test"]["auc"])
    slope = (
        sm.GLM(y, sm.add_constant(special.logit(p)), sm.families.Binomial(), var_weights=w)
        .fit()
        .params.iloc[1]
    )
    assert found["diagnostics"]["calibration_slope"]["test"] == pytest.approx(slope)

    y, p, w = train["y"].to_numpy(), study.model.predict(train), train["w"].to_numpy()
    costs = [np.average(np.where(p >= cutoff, 1 - y, 3 * y), weights=w) for cutoff in p]
    assert [found["cutoff"], found["train_at_cutoff"]["cost"]] == pytest.approx(
        [p[np.argmin(costs)], min(costs)]
    )
    X = sm.add_constant(train[found["terms"]].to_numpy()) * np.sqrt(w * p * (1 - p))[:, None]
    assert study.table("full/influence").sort_values("row")["hat"].tolist() == pytest.approx(
        np.diag(X @ np.linalg.pinv(X))
    )


def test_a_prior_gives_the_populations_probabilities_lift_and_costs():
    rng = np.random.default_rng(0)
    everyone = pd.DataFrame(rng.standard_normal((100_000, 2)), columns=["a", "b"])
    everyone["y"] = (1.2 * everyone["a"] - 4 + rng.logistic(size=100_000) > 0) * 1
    sample, prior = everyone.groupby("y").sample(2000, random_state=0), everyone["y"].mean()
    settings = {
        "run": ["full", "additive", "scorecard", "pca"],
        "resampling": {"folds": 3},
        "cutoff": {"cost_fn": 20},
    }
    study, plain = (
        fewfit.compare(sample, "y", data={"prior": prior}, **settings),
        fewfit.compare(sample, "y", **settings),
    )
    for name, model in study.models.items():
        p, found = model.predict(everyone), study.summary["methods"][name]
        assert p.mean() == pytest.approx(prior, rel=0.08), name
        assert found["resampled"]["log_loss"] == pytest.approx(
            metrics.log_loss(everyone["y"], p), rel=0.04
        )
        cost = np.where(p >= model.cutoff, 1 - everyone["y"], 20 * everyone["y"]).mean()
        assert found["resampled_at_cutoff"]["cost"] == pytest.approx(cost, rel=0.08)
        assert fewfit.validate(model, everyone[:5000]).verdict == "stable"
    top = everyone["y"][(p := study.model.predict(everyone)) > np.quantile(p, 0.9)].mean() / prior
    assert study.table("gains")["cumulative_lift"][0] == pytest.approx(top, rel=0.1)
    ours, theirs = (
        own.table("full/coefficients")[["estimate", "se"]].to_numpy() for own in (study, plain)
    )
    assert ours - theirs == pytest.approx(
        np.array([[special.logit(prior), 0], [0, 0], [0, 0]]), abs=1e-8
    )


@pytest.mark.parametrize(
    ("cell", "settings", "message"),
    [
        (-1, {"weights": "w"}, r"from 0 up, and is not in row 4 \('-1"),
        (np.nan, {"weights": "w"}, "is not in row 4"),
        (1.5, {"counts": "w"}, "whole number.*use data.weights"),
        (1e12, {"counts": "w"}, "the limit is"),
        (1, {"weights": "y"}, "is the target"),
        (1, {"weights": "w", "force": ["w"]}, "is left out"),
        (1, {"prior": 1}, "prior"),
    ],
)
def test_faulty_weights_are_named(cell, settings, message):
    frame = synthetic(0).assign(w=1.0)
    frame.loc[3, "w"] = cell
    with pytest.raises(fewfit.FewfitError, match=message):
        fewfit.select(frame, "y", **settings)
