"""Validating a saved model on a later table."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import fewfit as command
from processes import logged
from sklearn.metrics import roc_auc_score
from support import ROOT

import fewfit


def month(seed, rows=3000, shift=0.0, slope=1.0, level=-2.0, logistic=True):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.normal(shift, 1, rows),
            "b": rng.normal(size=rows),
            "town": rng.choice(["N", "S", "<i>E"], rows),
        }
    )
    eta = (
        level
        + slope * (frame["a"] + frame["b"] / 2 + (frame["town"] == "S"))
        + rng.logistic(size=rows)
    )
    frame.loc[rng.random(rows) < 0.05, "b"] = None
    return frame.assign(y=np.where(eta > 0, "yes", "no") if logistic else eta)


@cache
def model_of(method="full", logistic=True):
    return fewfit.compare(
        month(0, 6000, logistic=logistic),
        "y",
        run=[method],
        split={"kind": "none"},
        resampling={"folds": 3},
    ).model


def test_the_figures_equal_those_by_hand():
    model, old, new = model_of(), month(0, 6000), month(1, shift=0.6)
    new.loc[:299, "town"], new.loc[:99, "y"] = "W", None
    found = fewfit.validate(model, new)

    def psi(before, now):
        edges = [-np.inf, *np.nanquantile(before, np.arange(1, 10) / 10), np.inf]
        p, q = (
            pd.Series(pd.cut(own, edges)).value_counts(True, dropna=False) for own in (before, now)
        )
        return ((p - q) * np.log(p / q)).sum()

    assert found.psi["score"] == pytest.approx(
        psi(model.predict(old), model.predict(new)), rel=1e-2
    )
    assert [found.psi["variables"][name] for name in "ab"] == pytest.approx(
        [psi(old[name], new[name]) for name in "ab"], abs=1e-3
    )
    assert (found.variables["town"].unseen, found.variables["town"].unseen_levels) == (0.1, ["W"])
    assert found.variables["b"].gaps == new["b"].isna().mean()
    y, p = new["y"][100:] == "yes", model.predict(new[100:])
    assert found.metrics["gini"] == pytest.approx(2 * roc_auc_score(y, p) - 1)
    bands = pd.DataFrame(map(dict, found.outcomes.bands))
    assert (bands["rows"] @ bands[["actual", "expected"]]).tolist() == pytest.approx(
        [y.sum(), p.sum()]
    )
    assert found.development["auc"] == model.profile.resampled["auc"]
    assert "100 of the 3,000 rows have no outcome yet" in found.headline


@pytest.mark.parametrize(
    ("method", "logistic"), [("full", True), ("scorecard", True), ("full", False)]
)
def test_an_unchanged_population_is_stable_at_any_size(method, logistic):
    batches = (
        month(seed, rows, logistic=logistic)
        for seed in range(1, 11)
        for rows in (1, 12, 40, 300, 5000)
    )
    verdicts = [fewfit.validate(model_of(method, logistic), batch).verdict for batch in batches]
    assert verdicts.count("stable") >= 48


@pytest.mark.parametrize(
    ("batch", "verdict", "words"),
    [
        (month(1, shift=0.4), "watch", "'a' has shifted"),
        (month(1, shift=1), "act", "The score has shifted"),
        (month(1, slope=0.4, level=-1.3), "act", "ranked less well"),
        (month(1, level=-1.3), "act", "expected"),
        (
            month(1).assign(b=None),
            "act",
            "'b' is empty in 100% of the rows. The feed looks broken.",
        ),
        (month(1).assign(a=lambda own: own["a"] * 100), "act", "Has its unit changed?"),
        (month(1).assign(y="no"), "act", "of one class, so it has no AUC"),
        (
            month(1).assign(town=lambda own: own["town"].mask(own.index < 100, "W")),
            "watch",
            "The bin '(unseen)'",
        ),
        (
            month(1, logistic=False).assign(a=lambda own: own["a"].mask(own.index < 2, 1e6)),
            "act",
            "Errors have grown",
        ),
        (month(1, slope=1.8, level=-2.9), "act", "too timid"),
        (month(1).drop(columns="y"), "stable", "only its inputs were checked"),
        (month(1, slope=2.5, logistic=False), "act", "Errors have grown"),
    ],
)
def test_each_kind_of_change_is_named(batch, verdict, words):
    found = fewfit.validate(model_of("full", "y" not in batch or batch["y"].dtype != float), batch)
    assert (found.verdict, words in str(found)) == (verdict, True), found


def test_weights_undo_a_biased_sample():
    batch = month(1, 20_000)
    batch = batch[(batch["y"] == "yes") | (batch.index % 5 == 0)]
    batch = batch.assign(w=np.where(batch["y"] == "yes", 1, 5))
    assert [fewfit.validate(model_of(), batch, weights=w).verdict for w in (None, "w")] == [
        "act",
        "stable",
    ]


def test_a_batch_is_counted_as_training_was():
    def counted(seed):
        rows = month(seed, 20_000)[["town", "y"]]
        return rows.value_counts().reset_index(name="n")

    model = fewfit.select(counted(0), "y", counts="n").model
    assert (
        found := fewfit.validate(model, counted(1))
    ).verdict == "stable" and found.rows == 20_000
    doubled = counted(1).assign(n=lambda own: own["n"] * np.where(own["y"] == "yes", 2, 1))
    assert fewfit.validate(model, doubled).verdict == "act"


def test_a_model_of_format_1_gets_what_it_can_support(here):
    table = ROOT / "data/german_credit.csv"
    printed = command(
        "validate", ROOT / "tests/fixtures/model_format_1.json", table, "tracking.enabled=false"
    )
    found = json.loads(Path("validation/validation.json").read_text())
    assert found["psi"]["score"] is None and found["psi"]["variables"]["duration"] is None
    assert found["metrics"]["auc"] > 0.7 and found["variables"]["duration"]["gaps"] == 0
    batch = month(1).assign(town="N")
    levels = (
        fewfit.validate(own, batch).psi["variables"]["town"]
        for own in (replace(model_of(), profile=None), model_of())
    )
    assert next(levels) == pytest.approx(next(levels))
    reversed_ = fewfit.read_table(table).assign(
        good_bad=lambda own: own["good_bad"].sample(frac=1, random_state=0).to_numpy()
    )
    assert "where chance gives 0.5" in str(
        fewfit.validate(fewfit.load_model(ROOT / "tests/fixtures/model_format_1.json"), reversed_)
    )
    assert "holds no figures from development" in printed
    assert not Path("mlflow.db").exists()


def test_the_command_writes_logs_and_can_fail_a_job(here, page):
    model_of().save("model.json")
    month(1, shift=0.4).to_csv("new.csv", index=False)
    assert "(1 new run)" in command("validate", "model.json", "new.csv", "--fail-on", "act")
    assert "already logged" in command(
        "validate", "model.json", "new.csv", "--fail-on", "watch", fails=True
    )
    assert logged() == [("validate new.csv", "FINISHED")]
    page.goto((here / "validation/validation.html").as_uri())
    assert page.inner_text("#answer").startswith("Watch")
    assert page.locator("i").count() == 0

    month(1, 2).to_csv("new.csv", index=False)
    assert "not logged, since so few rows" in command("validate", "model.json", "new.csv")
    Path("validation/validation.json").write_text("my own")
    assert "which fewfit did not write" in command("validate", "model.json", "new.csv", fails=True)
    month(1).assign(y="maybe").to_csv("new.csv", index=False)
    assert "holds 'maybe', but the model's classes" in command(
        "validate", "model.json", "new.csv", "--out", "b", fails=True
    )
