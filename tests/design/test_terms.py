"""The contract that every kind of term keeps."""

import json

import numpy as np
import pandas as pd
import pytest
from support import synthetic

import fewfit
from fewfit.design import encoding
from fewfit.design.terms import KINDS


def test_terms_build_what_their_expressions_say(monkeypatch):
    monkeypatch.setattr(encoding, "CELLS_AT_ONCE", 100)  # several blocks
    frame = synthetic(0, "categorical", rows=1300).assign(x0=lambda own: np.exp(own["x0"]))
    frame.loc[::7, "x0"] = np.nan
    train = fewfit.select(frame, "y", "full", log=["x0"]).train
    rows = np.arange(100, 1200)
    learned = encoding.Encoding.learn(train, rows)

    raw = frame.iloc[rows].drop(columns="y").assign(x0=lambda own: np.log(own["x0"]))
    plain = pd.get_dummies(raw.fillna({"x0": raw["x0"].median()}), prefix_sep="[", dtype=float)
    plain = plain.rename(columns={"x0": "log(x0)"}).assign(**{"x0[missing": raw["x0"].isna() * 1.0})
    plain = plain[[name.removesuffix("]") for name in learned.column_names]]
    X = learned.matrix(train, rows)
    assert pytest.approx(((plain - plain.mean()) / plain.std()).to_numpy()) == X[1:].T


def test_every_kind_is_standardised_and_survives_json():
    frame = synthetic(0, "categorical", rows=300)
    train = fewfit.select(frame, "y", "full", splines=["x2"], interactions=[["x1", "x2"]]).train
    rows = np.arange(50, 300)
    learned = encoding.Encoding.learn(train, rows)
    assert {term.kind for term in learned.terms} == {
        name for name, kind in KINDS.items() if not kind.shaped
    }
    X = learned.matrix(train, rows)
    assert np.array([X[1:].mean(axis=1), X[1:].std(axis=1, ddof=1) - 1]) == pytest.approx(
        0, abs=1e-12
    )
    saved = [
        KINDS[term.kind].from_json(json.loads(json.dumps(term.to_json()))) for term in learned.terms
    ]
    assert (encoding.Encoding(saved).matrix(train, rows) == X).all()
