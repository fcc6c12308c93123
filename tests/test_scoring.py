"""Scoring new rows."""

import numpy as np
import pytest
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
    assert scores.iloc[0, :3].to_dict() == {
        "input input decision": "a",
        "input decision": "b",
        "input flags": "c",
    }
    assert scores["decision"].equals(model.score(frame)["decision"])


def test_every_missing_column_is_named():
    frame = synthetic(0)
    with pytest.raises(fewfit.FewfitError, match="no columns 'x1', 'x5'"):
        fewfit.select(frame, "y", "full").model.predict(frame.drop(columns=["x1", "x5"]))
