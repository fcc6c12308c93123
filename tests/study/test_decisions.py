"""A share as the cutoff, the refit on all rows, reasons, and broken feeds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from processes import fewfit as command
from support import synthetic

import fewfit

FRAME = synthetic(0, "categorical", rows=500)
QUICK = {"run": ["forward"], "resampling": {"folds": 3}, "split": {"kind": "head", "train": 300}}


@pytest.mark.parametrize("share", [0, 0.1, 0.75, 1])
def test_a_share_of_the_rows_is_called(share):
    settings = QUICK | {"split": QUICK["split"] | {"refit": True}}
    study = fewfit.compare(FRAME, "y", cutoff={"rule": "share", "value": share}, **settings)
    for model, rows in ((study.model, FRAME[:300]), (study.final, FRAME)):
        assert (model.score(rows)["decision"] == "1").mean() == share


def test_a_share_that_ties_forbid_is_a_warning():
    frame = FRAME[["x1", "y"]]
    study = fewfit.compare(
        frame, "y", cutoff={"rule": "share", "value": 0.02}, **QUICK | {"run": ["full"]}
    )
    assert "calls 0% of the rows, not 2.0%" in study.summary["warnings"][-1]


def test_the_refit_takes_no_variable_that_was_never_judged():
    late = FRAME.index >= 300
    frame = FRAME.assign(note=FRAME["y"].where(late), flag=FRAME["y"] * late)
    study = fewfit.compare(frame, "y", **QUICK | {"split": QUICK["split"] | {"refit": True}})
    assert study.final.terms == fewfit.select(FRAME, "y", "forward").terms


def test_the_refit_uses_all_rows_and_leaves_the_evidence_alone(tmp_path):
    plain = fewfit.compare(FRAME, "y", **QUICK)
    study = fewfit.compare(FRAME, "y", **QUICK | {"split": QUICK["split"] | {"refit": True}})
    assert study.summary["methods"] == plain.summary["methods"]
    study.save(tmp_path)
    final = fewfit.load_model(tmp_path / "models/final.json")
    assert (final.predict(FRAME) == fewfit.select(FRAME, "y", "forward").model.predict(FRAME)).all()
    assert (final.cutoff, final.profile.rows, final.profile.resampled) == (
        plain.model.cutoff,
        500,
        plain.model.profile.resampled,
    )
    plain.save(tmp_path)
    assert not (tmp_path / "models/final.json").exists()


@pytest.mark.parametrize(
    ("method", "logistic"), [("full", True), ("additive", False), ("scorecard", True)]
)
def test_reasons_are_the_largest_shares_towards_the_decision(method, logistic):
    frame = synthetic(0, "categorical", logistic, rows=900)
    model = fewfit.select(frame, "y", method, force=["x0", "x1", "x2", "x3"]).model
    scores, shares = (
        model.score(frame[:50], explain=True),
        model.contributions(frame[:50]).iloc[:, 1:],
    )
    for (_, row), (_, own) in zip(scores.iterrows(), shares.iterrows(), strict=True):
        top = (
            (own * (1 if row["decision"] == "1" else -1) if logistic else own.abs())
            .nlargest(3)
            .index
        )
        assert row.filter(like="reason").tolist() == top.tolist()
        effects = own[top] / model.card.slope if model.card else own[top]
        assert row.filter(like="effect").tolist() == pytest.approx(
            effects.tolist(), abs=0.051 if model.card else 1e-12
        )


def test_one_applicant_may_be_a_dict():
    model = fewfit.select(FRAME, "y", "full").model
    applicant = FRAME.iloc[0].to_dict()
    assert model.predict(applicant) == model.predict(FRAME.iloc[0]) == model.predict(FRAME[:1])
    assert model.predict(applicant | {"x0": None, "x1": None}) == model.predict(
        FRAME[:1].assign(x0=np.nan, x1=np.nan)
    )
    assert model.predict(applicant | {"tags": [], "address": {"a": 1, "b": 2}}).tolist() == [
        *model.predict([applicant])
    ]
    assert model.predict(applicant | {"x0": "1.5"}) == model.predict(applicant | {"x0": 1.5})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x0": None}, "'x0' is empty in 100%"),
        ({"x1": "L7"}, "'x1' has a level that training never saw in 100%"),
    ],
)
def test_predict_stops_on_a_broken_feed(change, message, here):
    sparse = FRAME.assign(x2=FRAME["x2"].where(FRAME.index % 25 == 0))
    fewfit.select(sparse, "y", "full").model.save("model.json")
    arguments = ["predict", "model.json", "new.csv", "--out", "scores.csv"]
    sparse.assign(**change).to_csv("new.csv", index=False)
    assert message in command(*arguments, fails=True)
    assert not Path("scores.csv").exists()
    assert "500 row(s) are flagged" in command(*arguments, "--force")
    for usual in (sparse[1:25], sparse.assign(**change)[:5]):
        usual.to_csv("new.csv", index=False)
        command(*arguments)
        assert len(pd.read_csv("scores.csv")) == len(usual)
