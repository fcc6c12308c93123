"""Agreement with R, at the tolerances in docs/r-users.md."""

import numpy as np
import pytest
from support import SEARCHES, moves_of, reference, study

import fewfit
from fewfit.engine.families import LOGISTIC
from fewfit.engine.metrics import rates_of_counts
from fewfit.model.inference import Inference

PENALISED = {"ridge": "ridge", "lasso": "lasso", "enet": "elastic_net"}
TUTORIAL = reference("seed_tables")["loan_tutorial"]


def r_name(name):
    return name if name in ("C[", "(Intercept)") else name.replace("[", "").replace("]", "")


def estimates(selection):
    return selection.coefficients["estimate"].rename(r_name).to_dict()


def assert_test_metrics(found, data, expected, tolerance=1e-6):
    measured = LOGISTIC.measure(data.outcomes(data.test), found.model.predict(data.test))
    assert {key: measured[key] for key in expected} == pytest.approx(expected, abs=tolerance)


def assert_model(found, data, expected):
    table = found.coefficients.rename(r_name).rename(columns={"z": "statistic", "t": "statistic"})
    assert len(table) == len(expected["coefficients"])
    for row in expected["coefficients"]:
        keys = ["estimate", "se", "statistic", "p"]
        assert table.loc[row["name"], keys].tolist() == pytest.approx(
            [row[key] for key in keys], rel=1e-6
        )
    statistics = Inference(found.model, found.train).statistics()
    shared = statistics.keys() & expected.keys()
    assert {"deviance", "aic", "bic", "loglik"} <= shared
    assert {key: statistics[key] for key in shared} == pytest.approx(
        {key: expected[key] for key in shared}
    )
    if "test" in expected:
        assert_test_metrics(found, data, expected["test"])


def assert_path(found, expected):
    path, steps = expected["path"], found.table("steps")
    assert moves_of(found) == [step["move"] for step in path[1:]]
    assert set(found.terms) == set(expected["terms"])
    for key in ("df_residual", "deviance", "criterion"):
        assert steps[key].tolist() == pytest.approx([step[key] for step in path], rel=1e-9)


@pytest.mark.parametrize(
    "name", ["personal_loan", "german_credit", "universal_bank", "toyota_corolla"]
)
def test_full_model(name):
    assert_model(study(name).select("full"), study(name), reference(name)["full"])


def test_standardised_coefficients_use_the_training_rows():
    table = study("personal_loan").select("full").coefficients
    for row in reference("personal_loan")["full_train_scaled"]["coefficients"]:
        found = table.loc[row["name"], ["standardised", "standardised_se"]].tolist()
        assert found == pytest.approx([row["estimate"], row["se"]], rel=1e-6)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("criterion", ["aic", "bic"])
@pytest.mark.parametrize(
    "name", ["personal_loan", "german_credit", "universal_bank", "us_states", "toyota_corolla"]
)
def test_step_paths(name, criterion, search):
    found = study(name).select(criterion=criterion, **SEARCHES[search])
    expected = reference(name)["step"][criterion][search]
    assert_path(found, expected)
    if "model" in expected:
        assert_model(found, study(name), expected["model"])
    if factors := reference(name).get("all_factors"):
        found = study(name).select(
            criterion=criterion, categorical=factors["categorical"], **SEARCHES[search]
        )
        assert_path(found, factors["step"][criterion][search])


def test_exact_candidate_tables():
    data = study("german_credit")
    found = data.select("stepwise", start="empty", criterion="bic", candidates="exact")
    assert_model(found, data, data.expected["selected"])
    table = found.table("candidates")
    assert set(table["value"]) == {"fitted"}
    for step, expected in enumerate(data.expected["candidates"], 1):
        rows = table[table["step"] == step].sort_values("criterion")
        moves = [move for move in expected["moves"] if move["move"] != "<none>"]
        assert rows["term"].tolist() == [move["move"][2:] for move in moves]
        for key in ("df", "deviance", "criterion"):
            assert rows[key].tolist() == pytest.approx([move[key] for move in moves], rel=1e-9)


@pytest.mark.parametrize("search", SEARCHES)
def test_p_value_search(search):
    found = study("us_states").select(criterion="p_value", **SEARCHES[search])
    path = reference("us_states")["p_value"][search]["path"]
    assert moves_of(found) == [step["move"] for step in path]
    assert found.table("steps")["p"][1:].tolist() == pytest.approx(
        [step["p"] for step in path], rel=1e-6
    )


def test_redundant_columns_are_dropped_by_name():
    found = study("toyota_corolla").select("backward", exclude=["Id", "Model"])
    expected = reference("toyota_corolla")["rank_deficient"]["backward_aic"]
    # R spends its first two moves on them.
    assert_path(found, {**expected, "path": expected["path"][2:]})
    assert "Left out 'Cylinders': it is constant on the training rows." in found.notes
    assert "Left out 'Mfg_Year': it repeats 'Age_08_04', 'Mfg_Month'." in found.notes


@pytest.mark.parametrize(
    ("criterion", "method"), [("aic", "backward"), ("bic", "forward"), (None, "full")]
)
def test_spambase_keeps_its_extreme_but_finite_fit(criterion, method):
    data = study("spambase")
    found = data.select(method, **({"criterion": criterion} if criterion else {}))
    expected = data.expected["step"][criterion][method] if criterion else data.expected["full"]
    if criterion:
        assert_path(found, expected)
    assert found.model.estimation == "maximum likelihood"
    assert estimates(found) == pytest.approx(expected["coefficients"], rel=1e-6)
    assert "numerically 0 or 1" in found.warnings[0]
    # R clamps probabilities to [2e-16, 1 - 2e-16], which ties rows that the AUC here tells apart.
    assert_test_metrics(found, data, {k: v for k, v in expected["test"].items() if k != "auc"})
    assert_test_metrics(found, data, {"auc": expected["test"]["auc"]}, 1e-3)


@pytest.mark.parametrize(
    ("name", "key", "criterion"),
    [("personal_loan", "subsets", criterion) for criterion in ("aic", "bic")]
    + [
        ("toyota_corolla", key, c)
        for key in ("subsets", "subsets_small")
        for c in ("aic", "bic", "adj_r2")
    ],
)
def test_best_subsets(name, key, criterion):
    data, lists = study(name), reference(name)[key]
    pool = lists.get("pool", data.expected["spec"]["terms"])
    others = [column for column in data.train if column not in [*pool, data.target]]
    found = data.select(
        "exhaustive", criterion=criterion, exclude=others, top=len(lists[criterion])
    )
    assert found.details["proven"]
    assert found.details["top_proven"]
    assert found.terms == lists[criterion][0]["terms"]
    assert found.tables["top"]["terms"] == [row["terms"] for row in lists[criterion]]
    values = [row.get(criterion) or row[f"extract_{criterion}"] for row in lists[criterion]]
    assert found.tables["top"][criterion] == pytest.approx(values, rel=1e-9)


@pytest.mark.parametrize("stage", ["all", "no_alaska", "log", "log_no_alaska"])
def test_the_states_guideline(stage):
    data, guideline = study("us_states"), reference("seed_tables")["best_subset_guideline"]
    changes = {
        "id": "State",
        "drop_rows": ["AK"] * ("alaska" in stage),
        "log": data.expected["logged"] * ("log" in stage),
    }
    for criterion in ("cp", "adj_r2"):
        top = data.select("exhaustive", criterion=criterion, top=10, **changes).tables["top"]
        expected = data.expected["stages"][stage][criterion]
        assert top["terms"] == [row["terms"] for row in expected]
        assert top[criterion] == pytest.approx([row["value"] for row in expected], rel=1e-9)
    printed = {
        tuple(guideline["column_names"][i - 1] for i in row["columns"]): row["value"]
        for row in guideline["adj_r2"][stage]
    }
    assert {
        tuple(t): round(v, 3) for t, v in zip(top["terms"], top["adj_r2"], strict=True)
    } == printed


@pytest.mark.parametrize("key", PENALISED)
@pytest.mark.parametrize("name", ["personal_loan", "us_states"])
def test_glmnet_paths_and_cross_validation(name, key):
    data, expected = study(name), reference(name)["glmnet"][key]
    folds, cv = np.arange(len(data.train)) % 10, expected["cv_shared_lambda"]
    tolerance = 1e-3 if key == "enet" else 1e-5
    own_grid = data.select(PENALISED[key], fold_ids=folds).table("path")["lambda"].tolist()
    shared = min(len(own_grid), len(expected["lambda"]))
    assert abs(len(own_grid) - len(expected["lambda"])) <= 1
    assert own_grid[:shared] == pytest.approx(expected["lambda"][:shared], rel=1e-9)

    for rule in ("min", "1se"):
        found = data.select(PENALISED[key], fold_ids=folds, rule=rule, lambdas=expected["lambda"])
        assert found.details["lambda"] == pytest.approx(cv[f"lambda_{rule}"])
        nonzero = {name: value for name, value in cv[f"coefficients_{rule}"].items() if value}
        assert estimates(found) == pytest.approx(nonzero, abs=tolerance)
    assert "se" not in found.coefficients
    path = found.table("path")
    assert path["cv_loss"].tolist() == pytest.approx(cv["cvm"], abs=1e-5)
    assert path["cv_se"].tolist() == pytest.approx(cv["cvsd"], abs=1e-5)
    assert path["dev_ratio"][1:].tolist() == pytest.approx(expected["dev_ratio"][1:], abs=1e-5)
    betas = found.table("path_coefficients").set_index("name").drop("(Intercept)")
    for point in expected["points"]:
        slopes = betas[f"step_{point['index']}"] / data.train[betas.index].std()
        assert slopes.to_dict() == pytest.approx(
            {n: point["coefficients"][n] for n in betas.index}, abs=tolerance
        )


@pytest.mark.parametrize("key", PENALISED)
def test_the_loan_tutorials_penalised_models(key):
    data = study("personal_loan")
    found = data.select(
        PENALISED[key], lambdas=[data.expected["glmnet"][key]["tutorial"]["lambda"]]
    )
    assert_test_metrics(found, data, TUTORIAL["test"][key])


def test_pca_then_stepwise():
    data = study("personal_loan")
    found, expected = data.select("pca"), data.expected["pca"]
    assert found.details["components"] == expected["components"]
    assert moves_of(found) == TUTORIAL["pca"]["moves"]
    assert found.tables["scree"]["sdev"] == pytest.approx(expected["sdev"])
    loadings = found.table("loadings").set_index("name")
    signs = {"(Intercept)": 1}
    for component, values in expected["loadings"].items():
        signs[component] = np.sign(loadings[component] @ list(values.values()))
        assert (signs[component] * loadings[component]).to_dict() == pytest.approx(values, abs=1e-6)
    aligned = [
        {**row, **{key: signs[row["name"]] * row[key] for key in ("estimate", "statistic")}}
        for row in expected["model"]["coefficients"]
    ]
    assert_model(found, data, {**expected["model"], "coefficients": aligned})
    assert_test_metrics(found, data, TUTORIAL["test"]["pca_stepwise"])


def test_the_ga_finds_the_best_f1_for_most_seeds():
    data = study("personal_loan")
    best = data.expected["subsets"]["train_f1"][0]
    runs = [data.select("ga", fitness="f1", seed=seed) for seed in range(40)]
    winners = [run for run in runs if run.score == pytest.approx(best["train_f1"])]
    assert len(winners) > 20
    assert all(run.terms == best["terms"] for run in winners)
    assert max(run.score for run in runs) <= best["train_f1"] + 1e-12


def test_metrics_from_the_lessons_counts():
    for row in reference("seed_tables")["logistic_regression_lesson"]["metrics_from_counts"]:
        rates = rates_of_counts(row["tn"], row["fp"], row["fn"], row["tp"])
        assert {key: rates[key] for key in row} == pytest.approx(row, abs=1e-6)


def test_select_reads_the_target_in_any_letter_case():
    found = fewfit.select(study("us_states").frame, "life exp", "forward")
    assert found.model.target.name == "Life Exp"
