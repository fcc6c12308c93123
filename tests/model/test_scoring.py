"""Scoring new rows."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from files_as_saved import loans, read, saved
from processes import fewfit as command
from support import synthetic

import fewfit


def test_a_zero_in_a_logged_variable_flags_its_row_alone():
    frame = synthetic(0).assign(x0=lambda frame: np.exp(frame["x0"]))
    model = fewfit.select(frame, "y", "full", log=["x0"]).model
    new = frame[:4].assign(x0=[0, -3, np.nan, 2.0])
    scores = model.score(new)
    lowest = frame["x0"].min()
    assert scores["probability"].tolist() == pytest.approx(
        model.predict(new.assign(x0=[lowest, lowest, np.nan, 2.0]))
    )
    assert scores["flags"].str[:16].tolist() == ["x0: no logarithm"] * 2 + ["x0: missing, fil", ""]


def test_a_kept_column_is_never_overwritten():
    frame = synthetic(0)
    model = fewfit.select(frame, "y", "full").model
    kept = {"decision": "a", "input decision": "b", "flags": "c"}
    scores = model.score(frame.assign(**kept), keep=list(kept))
    assert scores.iloc[0, 1:4].to_dict() == {
        "input input decision": "a",
        "input decision": "b",
        "input flags": "c",
    }
    assert scores["decision"].equals(model.score(frame)["decision"])


def test_every_missing_column_is_named():
    frame = synthetic(0)
    with pytest.raises(fewfit.FewfitError, match="no columns 'x1', 'x5'"):
        fewfit.select(frame, "y", "full").model.predict(frame.drop(columns=["x1", "x5"]))


LOANS = loans()


def scored(folder, model, content, name="new.csv", *options):
    model.save(folder / "model.json")
    printed = command(
        "predict", folder / "model.json", saved(folder, content, name), "--out", folder / "out.csv", *options
    )  # fmt: skip
    return pd.read_csv(folder / "out.csv", dtype=str).astype({"probability": float}), printed


def fit(frame, **settings):
    return fewfit.select(frame, "default", "full", **settings).model


def test_a_model_from_any_format_scores_any_other_alike(tmp_path):
    owner = pd.Series([True, False, False, None] * 30, dtype=object)
    frame = LOANS.assign(owner=owner, grade=[1, 2, 3] * 40)
    forms = [
        *((frame, name) for name in ("t.csv", "t.xlsx", "t.parquet")),
        (
            frame.assign(
                owner=owner.map({True: "TRUE", False: "FALSE"}), grade=frame["grade"] * 1.0
            ),
            "t.csv",
        ),
        (frame.assign(owner=owner.astype(float), grade=["01", "02", "03"] * 40), "t.csv"),
        (frame.to_csv(index=False, sep=";", decimal=","), "t.csv"),
    ]
    expected = fit(frame, categorical=["grade"]).predict(frame)
    for trained in forms:
        model = fit(read(tmp_path, *trained), categorical=["grade"])
        for form in forms:
            assert scored(tmp_path, model, *form)[0]["probability"].tolist() == pytest.approx(
                expected
            )
            assert model.predict(read(tmp_path, *form)) == pytest.approx(expected)


def test_unread_columns_never_change_a_score(tmp_path):
    model = fit(LOANS[["income", "default"]])
    alone, _ = scored(tmp_path, model, "income\tnote\n1.250\ta\n2.500\tb\n")
    beside, _ = scored(tmp_path, model, "income\tnote\n1.250\t1,5\n2.500\t2,75\n")
    expected = model.predict(pd.DataFrame({"income": [1.25, 2.5]}))
    assert (
        alone["probability"].tolist() == beside["probability"].tolist() == pytest.approx(expected)
    )


def test_a_remembered_mark_yields_to_the_separator(tmp_path):
    model = fit(read(tmp_path, LOANS[["income", "default"]]))
    assert len(scored(tmp_path, model, 'id,income\n1,"1,250"\n')[0]) == 1
    with pytest.raises(fewfit.FewfitError, match="could hold a decimal mark"):
        model.predict(read(tmp_path, "id;income\n1;1,250\n"))


def test_a_model_refuses_amounts_in_another_currency(tmp_path):
    def in_currency(sign):
        return LOANS.assign(income=[f"{sign}{amount:.2f}" for amount in LOANS["income"]])

    for trained in (in_currency("€"), read(tmp_path, in_currency("€"))):
        model = fit(trained)
        for same in (in_currency("EUR "), LOANS):
            assert scored(tmp_path, model, same)[0]["probability"].tolist() == pytest.approx(
                model.predict(LOANS)
            )
        for other in (in_currency("$"), read(tmp_path, in_currency("$"))):
            with pytest.raises(
                fewfit.FewfitError, match=r"'income' is in \$, but the model's amounts are in €"
            ):
                fewfit.load_model(tmp_path / "model.json").predict(other)


def test_identifiers_keep_their_spelling_or_rows_get_numbers(tmp_path):
    model, ids = fit(LOANS), ["12E3", "1.10", "007"]
    assert scored(tmp_path, model, LOANS[:3].assign(loan_id=ids))[0]["loan_id"].tolist() == ids
    assert model.score(read(tmp_path, LOANS[:3].assign(loan_id=ids)))["loan_id"].tolist() == ids
    scores, printed = scored(tmp_path, model, LOANS[:3].rename(columns={"loan_id": "Loan Id"}))
    assert scores.iloc[2, :2].to_dict() == {"row": "3", "Loan Id": "L1002"}
    assert "lacks the identifier 'loan_id'" in printed
    assert "row" in model.score(LOANS[:3].assign(loan_id=["a", None, "c"]))


def test_a_new_spelling_is_matched_alone_and_listed(tmp_path):
    model = fit(LOANS.assign(gene=["AA", "Aa", "aa"] * 40))
    new = LOANS[:3].assign(region=["NORTH", "North", "Nord"], gene=["aA", "Aa", "aa"])
    scores, printed = scored(tmp_path, model, new)
    assert "In 'region', read 'NORTH' as 'North'." in printed
    assert scores["flags"].fillna("").str[:6].tolist() == ["gene: ", "", "region"]


def test_numbers_that_lost_their_spelling_are_refused(tmp_path):
    model = fit(LOANS.assign(dx=["250.1", "250.10", "3"] * 40), categorical=["dx"])
    new = LOANS[:2].assign(dx="250.10")
    with pytest.raises(fewfit.FewfitError, match=r"levels 250\.1 and 250\.10 apart"):
        model.predict(read(tmp_path, new))
    assert (model.predict(read(tmp_path, new, text=["dx"])) == model.predict(new)).all()
    assert scored(tmp_path, model, new)[0]["probability"].tolist() == pytest.approx(
        model.predict(new)
    )


def test_python_ignores_unread_columns_too(tmp_path):
    model = fit(LOANS[["income", "default"]])
    for content in ('income,other\n40.500,"1,5"\n', "income\tother\n40.500\t1,5\n"):
        assert model.predict(read(tmp_path, content)) == model.predict(
            pd.DataFrame({"income": [40.5]})
        )


def test_codes_and_their_value_labels_score_alike(tmp_path):
    def labelled(frame):
        labels = {"edu": {1: "School", 2: "College", 3: "Degree", 99: "Refused"}}
        pyreadstat.write_sav(frame, str(tmp_path / "t.sav"), variable_value_labels=labels)
        return fewfit.read_table(tmp_path / "t.sav")

    codes = LOANS.assign(edu=[1.0, 2, 3, 3, 99] * 24)
    stray = codes.assign(edu=[*codes["edu"][:-1], 9])
    for role in ("categorical", "numeric"):
        models = [fit(frame, missing=[99], **{role: ["edu"]}) for frame in (codes, labelled(codes))]
        expected = models[0].predict(codes)[:-1]
        for model in models:
            for frame in (codes, labelled(codes), labelled(stray)):
                assert model.predict(frame)[:-1] == pytest.approx(expected)
