"""The model file, in every format that was released."""

import json

import numpy as np
import pandas as pd
import pytest
from support import ROOT, study, synthetic

import fewfit
from fewfit.model.profile import Distribution


def test_a_model_of_format_1_still_scores():
    """The fixture was fitted as the reference's `selected` model, whose probabilities R gives."""
    data, model = (
        study("german_credit"),
        fewfit.load_model(ROOT / "tests/fixtures/model_format_1.json"),
    )
    assert model.predict(data.test) == pytest.approx(
        data.expected["roc"]["test_probabilities"], abs=1e-8
    )


@pytest.mark.parametrize("kind", ["pca", "isomap"])
def test_projected_models_of_format_1_still_score(kind):
    folder = ROOT / "tests/fixtures"
    expected = pd.read_csv(folder / "predictions_format_1.csv")
    model = fewfit.load_model(folder / f"{kind}_format_1.json")
    assert model.predict(study("german_credit").test[:10]) == pytest.approx(
        expected[kind].to_numpy()
    )


def test_files_that_are_no_model_are_refused(tmp_path):
    path = tmp_path / "model.json"
    for content, message in (
        ("[1]", "not a fewfit model"),
        ("{", "not a fewfit model"),
        (json.dumps({"format_version": 99}), "Upgrade"),
    ):
        path.write_text(content)
        with pytest.raises(fewfit.FewfitError, match=message):
            fewfit.load_model(path)


def test_a_model_whose_parts_disagree_is_refused(tmp_path):
    fewfit.select(synthetic(0), "y", "full").model.save(path := tmp_path / "model.json")
    saved = json.loads(path.read_text())
    for change in ({"coefficients": [1.0]}, {"terms": saved["terms"][1:]}, {"variables": {}}):
        path.write_text(json.dumps(saved | change))
        with pytest.raises(fewfit.FewfitError, match="not a fewfit model"):
            fewfit.load_model(path)


def test_the_file_profiles_its_training_rows_without_holding_one(tmp_path):
    frame = synthetic(0, "categorical", rows=400)
    frame.loc[:39, ["x0", "x1"]] = None
    found = fewfit.compare(frame, "y", run=["full"], split={"kind": "none"})
    found.model.save(path := tmp_path / "model.json")
    assert fewfit.load_model(path).profile == found.model.profile
    saved = json.loads(path.read_text())
    training, method = saved["training"], found.summary["methods"]["full"]
    assert (saved["format_version"], training["rows"]) == (2, 400)
    assert (training["resampled"], training["intervals"]) == (
        method["resampled"],
        method["intervals"],
    )
    numbers, labels = training["variables"]["x0"], training["variables"]["x1"]
    assert numbers["shares"] == pytest.approx([0.09] * 10)
    assert (numbers["missing"], labels["missing"]) == pytest.approx((0.1, 0.1))
    assert (
        dict(zip(labels["levels"], labels["shares"], strict=True))
        == (frame["x1"].value_counts() / 400).to_dict()
    )
    assert not frame["x0"].isin(numbers["edges"]).any()
    bins = np.searchsorted(training["score"]["edges"], found.model.predict(frame))
    assert np.bincount(bins) / 400 == pytest.approx(training["score"]["shares"])
    assert fewfit.select(frame, "y", "full").model.profile.score == found.model.profile.score


@pytest.mark.parametrize("ones", [6, 50, 94])
def test_a_distribution_keeps_tied_values_apart(ones):
    found = Distribution.of_numbers(np.repeat([0.0, 1.0], [100 - ones, ones]))
    assert (found.edges, found.shares) == ([0.5], [(100 - ones) / 100, ones / 100])


def test_a_lone_value_gets_no_bin():
    assert Distribution.of_numbers(np.append(np.zeros(239), 987654)).edges == []
