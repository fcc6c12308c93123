"""Studies in conf/study."""

from pathlib import Path

import pytest

from fewfit import FewfitError
from fewfit.pipeline.presets import preset_config


def preset(text):
    Path("conf/study").mkdir(parents=True, exist_ok=True)
    Path("conf/study/mine.yaml").write_text(text, encoding="utf-8")
    return preset_config("mine", Path())


def test_a_preset_builds_on_another(here):
    config = preset("defaults: [german_credit, _self_]\nseed: 7\ndata: {missing: {age: [999]}}")
    assert (config.seed, config.data.missing) == (7, {"age": ["999"]})
    assert config.split == preset_config("german_credit").split


def test_a_preset_needs_no_defaults(here):
    assert preset("data: {path: a.csv, target: y}").data.target == "y"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [nothing, _self_]", "Cannot compose .*nothing"),
        ("data: {target", "Cannot compose"),
        ("defaults: [us_states, _self_]\nsead: 1", "Did you mean 'seed'"),
    ],
)
def test_faulty_presets_are_named(text, message, here):
    with pytest.raises(FewfitError, match=message):
        preset(text)
