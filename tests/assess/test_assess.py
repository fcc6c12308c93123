"""Diagnostics, cutoffs and ROC statistics against R, and against their plain definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from support import reference, study

import fewfit
from fewfit.assess import calibration, cutoffs, roc
from fewfit.assess.influence import Influence, inflation
from fewfit.engine.families import LINEAR, LOGISTIC
from fewfit.engine.metrics import Ranking, Scored, classify
from fewfit.model.inference import Inference

CREDIT = reference("german_credit")


def inference_of(found):
    return Inference(found.model, found.train)


@pytest.fixture(scope="module")
def selected():
    return inference_of(study("german_credit").only(CREDIT["selected"]["terms"]))


@pytest.mark.parametrize(
    ("name", "model"), [("german_credit", "selected"), ("universal_bank", "reduced")]
)
def test_hosmer_lemeshow(name, model):
    fit, expected = (
        inference_of(study(name).only(reference(name)[model]["terms"])),
        reference(name)["hosmer_lemeshow"],
    )
    found = calibration.hosmer_lemeshow(fit.train.y, fit.fitted)
    assert found == pytest.approx({key: expected[key] for key in found}, rel=1e-6)
    assert calibration.deciles(fit.train.y, fit.fitted)["n"].tolist() == [
        row["n"] for row in expected["bins"]
    ]


def test_pseudo_r2(selected):
    found, expected = selected.statistics(), CREDIT["pseudo_r2"]
    names = {"mcfadden": "McFadden", "cox_snell": "r2ML", "nagelkerke": "r2CU"}
    assert [found[key] for key in names] == pytest.approx([expected[key] for key in names.values()])


def test_logistic_influence(selected):
    influence, expected = Influence(selected), CREDIT["influence"]
    dfbetas = influence.dfbetas(np.arange(20))
    for index, row in enumerate(expected["first_rows"]):
        for key in row.keys() - {"row", "dfbetas"}:
            ours = influence.columns["residual" if key == "response" else key]
            assert ours[index] == pytest.approx(row[key], rel=1e-6)
        assert {
            name: dfbetas[f"dfbetas {name}"][index] for name in row["dfbetas"]
        } == pytest.approx(row["dfbetas"], rel=1e-6)
    flagged = expected["flagged"]
    assert {
        "threshold": influence.hat_limit,
        "count": influence.high_leverage.sum(),
    } == pytest.approx(flagged["hat"])
    assert {"threshold": influence.cook_limit, "count": influence.high_cook.sum()} == pytest.approx(
        flagged["cook_f50"]
    )


def test_influence_in_a_penalised_model_leaves_out_copies():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
    frame = frame.assign(total=frame.a + frame.b, y=frame.a + rng.normal(size=80))
    influence = Influence(inference_of(fewfit.select(frame, "y", method="ridge")))
    X = np.column_stack([np.ones(80), frame.a, frame.b])
    assert influence.columns["hat"] == pytest.approx((X @ np.linalg.pinv(X)).diagonal())
    assert np.isfinite(list(influence.dfbetas(np.arange(80)).values())).all()


def test_gvif():
    found = inflation(inference_of(study("german_credit").select("full")))
    for key in ("gvif", "df", "adjusted"):
        assert found[key] == pytest.approx([row[key] for row in CREDIT["gvif_full"]])


def test_linear_influence_names_the_rows():
    data, expected = study("us_states"), reference("us_states")["stages"]["all"]
    result = fewfit.compare(data.frame, "Life Exp", run=["full"], split={"kind": "none"})
    table = result.table("full/influence").set_index("name")
    assert table["hat"].to_dict() == pytest.approx(expected["hat"])
    assert table["cook"].to_dict() == pytest.approx(expected["cook"])
    assert table.index[0] == "AK"
    assert result.table("full/vif").set_index("term")["gvif"].to_dict() == pytest.approx(
        expected["vif_full"]
    )
    assert set(result.table("shapes").query("try_log")["variable"]) == set(
        reference("us_states")["logged"]
    )


def test_delong(selected):
    data, expected = study("german_credit"), CREDIT["roc"]
    y, models = (
        data.outcomes(data.test),
        {"selected": selected.model, "full": data.select("full").model},
    )
    shares = {name: roc.placements(y, model.predict(data.test)) for name, model in models.items()}
    for name, own in shares.items():
        wanted = [expected[name]["auc"], expected[name]["variance"], *expected[name]["ci95"]]
        assert list(roc.auc_interval(own).values()) == pytest.approx(wanted)
    paired = roc.paired_test(shares["selected"], shares["full"])
    assert {"z": paired["z"], "p": paired["p"]} == pytest.approx(expected["selected_vs_full"])


@pytest.mark.parametrize(
    ("key", "cutoff"),
    [
        ("accuracy", {"rule": "accuracy"}),
        ("youden", {}),
        ("cost_fp1_fn1", {"rule": "cost"}),
        ("cost_fp5_fn1", {"cost_fp": 5}),
    ],
)
def test_cutoffs_in_sample_and_in_hindsight(key, cutoff):
    result = fewfit.compare(
        study("german_credit").frame, "good_bad", positive="good", categorical=["purpose", "property"],
        run=["stepwise"], methods={"stepwise": {"criterion": "bic", "start": "empty"}}, cutoff=cutoff,
        split={"kind": "rows", "rows": CREDIT["train_rows"]}, resampling={"kind": "none"},
    )  # fmt: skip
    found, expected = (
        result.summary["methods"]["stepwise"],
        CREDIT["cutoffs"]["tuned_on_train"][key],
    )
    assert found["cutoff"] == pytest.approx(expected["cutoff"])
    assert {name: found["at_cutoff"][name] for name in expected["test"]} == pytest.approx(
        expected["test"]
    )
    assert found["hindsight_cutoff"] == pytest.approx(
        CREDIT["cutoffs"]["tuned_on_test"][key]["cutoff"]
    )
    assert result.summary["cutoff"]["basis"] == "in sample"
    assert result.summary["recommendation"]["basis"] == "training BIC"


def test_the_cutoff_grid():
    data = study("universal_bank")
    model = data.only(data.expected["reduced"]["terms"]).model
    for part, rows in (("train", data.train), ("test", data.test)):
        for cutoff, expected in zip(cutoffs.GRID, data.expected["cutoff_grid"][part], strict=True):
            found = classify(data.outcomes(rows), model.predict(rows), cutoff=cutoff) | {
                "cutoff": cutoff
            }
            assert {key: found[key] for key in expected} == pytest.approx(expected)


def tied_scores(seed):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.05, 0.95, 200).round(1 + seed % 2).clip(0.01, 0.99)
    return (rng.random(200) < p).astype(float), p


@pytest.mark.parametrize("seed", range(6))
def test_metrics_match_scikit_learn_with_ties(seed):
    y, p = tied_scores(seed)
    expected = {
        "auc": sk.roc_auc_score(y, p),
        "log_loss": sk.log_loss(y, p),
        "brier": sk.brier_score_loss(y, p),
        "kappa": sk.cohen_kappa_score(y, p >= 0.5),
        "f1": sk.f1_score(y, p >= 0.5),
        "ks": stats.ks_2samp(p[y == 0], p[y == 1], method="asymp").statistic,
    }
    assert {key: LOGISTIC.measure(y, p)[key] for key in expected} == pytest.approx(expected)
    linear = [sk.root_mean_squared_error(y, p), sk.mean_absolute_error(y, p), sk.r2_score(y, p)]
    assert list(LINEAR.measure(y, p).values()) == pytest.approx(linear)
    gains = cutoffs.gains(Ranking.of(y, p))
    assert gains["rows"].cumsum().tolist() == [
        (p >= lowest).sum() for lowest in gains["lowest_probability"]
    ]
    assert gains["positives"].sum() == y.sum()


@pytest.mark.parametrize("rule", ["accuracy", "youden", "f1", "cost"])
@pytest.mark.parametrize("seed", range(6))
def test_cutoffs_match_trying_each_one(seed, rule):
    (y, p), settings = tied_scores(seed), cutoffs.CutoffSettings(rule=rule, cost_fp=3)

    def merit(cutoff):
        found = cutoffs.at_cutoff(Scored(y, p, None), cutoff, settings)
        return round(
            {"youden": found["tpr"] + found["tnr"], "cost": -found["cost"]}.get(
                rule, found.get(rule)
            ),
            12,
        )

    highest_best = max([2.0, *p], key=lambda cutoff: (merit(cutoff), cutoff))
    assert ((p >= cutoffs.choose_cutoff(Ranking.of(y, p), settings)) == (p >= highest_best)).all()


def test_cross_fitted_cutoffs_ignore_the_fold_they_judge():
    (y, p), settings = tied_scores(1), cutoffs.CutoffSettings()
    folds = np.array_split(np.arange(200), 4)
    found = cutoffs.cross_fitted(y, None, folds, [p[fold] for fold in folds], settings)
    for fold, cutoff in zip(folds, found, strict=True):
        others = Ranking.of(np.delete(y, fold), np.delete(p, fold))
        assert cutoff == cutoffs.choose_cutoff(others, settings)


def test_calibration_slope_sees_overconfidence():
    rng = np.random.default_rng(0)
    eta = rng.normal(size=20_000)
    y = (eta + rng.logistic(size=len(eta)) > 0).astype(float)
    assert calibration.calibration_slope(
        y, 1 / (1 + np.exp(-2 * eta)), None, LOGISTIC
    ) == pytest.approx(0.5, abs=0.03)
