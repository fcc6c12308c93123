"""The additive method as users see it."""

import gc
import re

import numpy as np
import pandas as pd
import pytest
from real_tables import real_table
from scipy import special
from support import synthetic

import fewfit
from fewfit.engine.additive import whole_fit
from fewfit.engine.additive.blocks import Block
from fewfit.methods import DEFAULT_RUN


def known(rows, logistic=False, seed=0):
    """A line, a wave, a step, levels, a gap and a corner, among noise; and the true linear predictor."""
    rng = np.random.default_rng(seed)
    names = ["line", "wave", "step", "u", "v", "gappy", "noise1", "noise2"]
    frame = pd.DataFrame(rng.uniform(-2, 2, (rows, 8)), columns=names)
    frame["kind"] = rng.choice(list("abcd"), rows)
    frame.loc[rng.random(rows) < 0.2, "gappy"] = np.nan
    eta = (
        0.8 * frame["line"] + np.sin(2 * frame["wave"]) + 1.5 * (frame["step"] > 0.5)
        + 3 * ((frame["u"] > 0) & (frame["v"] < -0.5)) + (frame["kind"] == "b") + frame["gappy"].isna() - 1.5
    )  # fmt: skip
    y = (eta + rng.logistic(size=rows) > 0) * 1 if logistic else eta + rng.normal(0, 0.5, rows)
    return frame.assign(y=y), eta.to_numpy()


def fit(frame, **options):
    return fewfit.select(frame, "y", "additive", **options)


@pytest.mark.parametrize("logistic", [True, False])
def test_it_finds_each_shape(logistic):
    found = fit(known(4000, logistic)[0])
    terms = found.table("terms").set_index("term")
    assert terms["shape"].to_dict() | {"u": "", "v": ""} == {
        "line": "line", "wave": "curve", "step": "curve", "gappy": "line", "kind": "levels",
        "u × v": "pair", "u": "", "v": "",
    }  # fmt: skip
    new, eta = known(3000, logistic, seed=1)
    error = found.model.contributions(new).sum(axis=1) - eta
    assert error.std() < (0.4 if logistic else 0.2)
    assert terms["importance"]["wave"] == pytest.approx(np.sin(2 * new["wave"]).std(), rel=0.15)
    estimates = found.coefficients["estimate"]
    assert (estimates["line"], estimates["gappy[missing]"]) == pytest.approx((0.8, 1), rel=0.2)
    if logistic:
        assert (
            found.coefficients["odds_ratio"]
            .isna()
            .equals(estimates.index.to_series().str.match("curve|pair"))
        )
    wave = found.table("effects").query("variable == 'wave'")
    truth = np.sin(2 * wave["value"].astype(float))
    assert truth.between(wave["low"], wave["high"]).mean() > 0.8
    assert (wave["high"] - wave["low"]).median() < 0.8


def test_its_tables_add_up_to_its_predictions():
    frame, _ = known(1500)
    found = fit(frame.assign(wave=np.exp(frame["wave"])), log=["wave"])
    row = frame[:1].assign(wave=1.0)
    for name, own in found.table("effects").groupby("variable"):
        if name not in ("u", "v"):
            moved = found.model.predict(
                row.loc[[0] * len(own)].assign(
                    **{name: own["value"].replace("missing", None).to_numpy()}
                )
            )
            assert np.diff(moved) == pytest.approx(np.diff(own["effect"]), abs=1e-9)
    assert found.table("distributions").groupby("variable")["rows"].sum().eq(1500).all()


@pytest.mark.parametrize("method", DEFAULT_RUN)
def test_contributions_add_up_to_the_linear_predictor(method, tmp_path):
    frame, _ = known(600, logistic=True)
    fewfit.select(frame, "y", method).model.save(tmp_path / "model.json")
    model, new = fewfit.load_model(tmp_path / "model.json"), frame[5:50].assign(kind="unseen")
    if method in ("pca", "isomap"):
        with pytest.raises(fewfit.FewfitError, match="none has a share"):
            model.contributions(new)
        return
    shares = model.contributions(new)
    assert (list(shares), list(shares.index)) == (["(Intercept)", *model.terms], list(new.index))
    assert special.expit(shares.sum(axis=1)).to_numpy() == pytest.approx(model.predict(new))
    assert model.contributions(frame)[model.terms].mean().to_numpy() == pytest.approx(0, abs=1e-9)


def test_limits_and_forced_variables():
    frame, _ = known(1500)
    assert fit(frame, max_pairs=0).details["pairs"] == []
    few = fit(frame, max_variables=3, force=["noise1"]).terms
    assert (len(few), "noise1" in few, "noise2" in few) == (3, True, False)
    with pytest.raises(fewfit.FewfitError, match="below the 2 forced"):
        fit(frame, max_variables=1, force=["u", "v"])


@pytest.mark.parametrize("logistic", [True, False])
def test_monotone_holds_exactly_with_pairs(logistic):
    frame, _ = known(3000, logistic)
    ways = {"wave": "up", "u": "up", "v": "down", "line": "down"}
    found = fit(frame, monotone=ways)
    assert "u × v" in found.details["pairs"]
    assert "line" not in found.terms
    rows = frame[:40].loc[np.arange(40).repeat(400)]
    rows["kind"] = np.repeat(["a", "new"], 8000)
    for name, way in ways.items():
        swept = found.model.predict(rows.assign(**{name: np.tile(np.linspace(-3, 3, 400), 40)}))
        assert (np.diff(swept.reshape(40, 400)) * (1 if way == "up" else -1)).min() > -1e-13
    assert "against data.monotone in 'line'" in str(
        fewfit.select(frame, "y", "full", monotone=ways).warnings
    )
    with pytest.raises(fewfit.FewfitError, match="kind is categorical"):
        fit(frame, monotone={"kind": "up"})


def test_a_wild_value_moves_no_prediction_beyond_the_data():
    frame, _ = known(1500)
    frame.loc[0, ["line", "wave"]] = 1e9
    model, (new, eta) = fit(frame).model, known(500, seed=1)
    assert (model.predict(new) - eta).std() < 0.3
    edge, wild = (
        model.predict(new.assign(line=value, wave=value, u=value)) for value in (2.0, 1e12)
    )
    assert (edge == wild).all()


def test_straight_data_gets_lines_and_noise_gets_little():
    shaped, kept = [], []
    for seed in range(10):
        frame = synthetic(seed, logistic=seed % 2 == 0, rows=1000)
        shaped.append(fit(frame).model.is_shaped)
        kept.append(
            len(fit(frame.assign(y=np.random.default_rng(seed).permutation(frame["y"]))).terms)
        )
    assert sum(shaped) <= 2
    assert sum(kept) <= 4


@pytest.mark.parametrize("logistic", [True, False])
def test_a_large_table_is_searched_in_part_and_fitted_whole(logistic, monkeypatch):
    monkeypatch.setattr(whole_fit, "MOST_ROWS_SEARCHED", 3000)
    frame, eta = known(40_000, logistic)
    found = fit(frame)
    assert "sought on 3,000 of 40,000 rows" in found.notes[-1]
    assert found.model.predict(frame).mean() == pytest.approx(frame["y"].mean())
    assert (found.model.contributions(frame).sum(axis=1) - eta).std() < 0.35


def test_it_is_recommended_beside_the_best_plain_equation(tmp_path):
    study = fewfit.compare(
        real_table("universal_bank"), "y", run=["forward", "additive"], resampling={"folds": 3}
    )
    losses = study.table().set_index("method")["test_log_loss"]
    assert losses["additive"] < losses["forward"] / 2
    assert study.summary["recommendation"]["text"].startswith("Use additive")
    assert "The best plain equation is forward" in study.summary["recommendation"]["text"]
    study.save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    captions = re.findall(r"<figcaption>(.*?)\. ", page)
    assert set(study.table("additive/importance")["variable"][:2]) <= set(captions)
    assert any(" × " in each for each in captions)


def test_enough_gaps_get_their_own_effect_in_a_classical_model():
    frame = real_table("credit_data")
    found, unknown = fewfit.select(frame, "y", "forward"), frame["Income"].isna()
    assert found.model.predict(frame[unknown]).mean() == pytest.approx(
        frame["y"][unknown].mean(), abs=0.005
    )
    few = frame.drop(frame.index[unknown][9:])
    assert "Income[missing]" not in fewfit.select(few, "y", "forward").model.features


def normals(rows=1000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("uvw")), rng.normal(size=rows)


def test_a_curve_competes_for_a_limited_place():
    frame, noise = normals()
    frame["y"] = 3 * np.cos(2 * frame["u"]) + 0.4 * (frame["v"] + frame["w"]) + noise / 2
    assert fit(frame, max_variables=1).terms == ["u"]


def test_a_pair_is_found_without_main_effects():
    frame, noise = normals()
    found = fit(frame.assign(y=frame["u"] * frame["v"] + noise))
    assert (found.terms, found.details["pairs"]) == (["u", "v"], ["u × v"])


def test_a_forced_line_is_not_shrunk():
    frame, noise = normals()
    frame["y"] = frame["u"] + noise
    plain = fewfit.select(frame, "y", "full", exclude=["v"]).coefficients["estimate"]["w"]
    assert fit(frame, force=["w"]).coefficients["estimate"]["w"] == pytest.approx(plain, rel=0.02)


@pytest.mark.parametrize("method", ["forward", "additive"])
def test_a_flag_of_one_or_blank_is_a_variable(method):
    frame, noise = normals()
    frame = frame.assign(
        flag=np.where(frame["u"] > 0.5, 1, np.nan), y=3 * (frame["u"] > 0.5) + noise
    )
    assert "flag[missing]" in fewfit.select(frame.drop(columns="u"), "y", method).model.features


def test_a_level_called_missing_is_drawn_beside_gaps(tmp_path):
    frame, noise = normals()
    frame["g"] = np.array(["missing", None, "r"], object)[np.arange(1000) % 3]
    frame["y"] = frame["u"] * (1 + 2 * frame["g"].isna()) + noise
    study = fewfit.compare(frame, "y", run=["additive"], resampling={"folds": 2})
    study.save(tmp_path)
    assert set(study.table("additive/pairs")["second_value"]) == {"missing", "missing (2)", "r"}


def test_a_fit_leaves_no_arrays_for_the_garbage_collector():
    frame = synthetic(0, "categorical", rows=600)
    gc.collect()
    gc.disable()
    try:
        fewfit.select(frame, "y", "additive")
        assert not any(type(each) is Block for each in gc.get_objects())
    finally:
        gc.enable()
