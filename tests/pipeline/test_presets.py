"""Studies in conf/study."""

from pathlib import Path

import pytest
from dvc.utils.hydra import apply_overrides

from fewfit import FewfitError
from fewfit.pipeline.commented import params_text
from fewfit.pipeline.params import read_params
from fewfit.pipeline.presets import preset_config
from fewfit.study.config import study_config


def preset(text):
    Path("conf/study").mkdir(parents=True, exist_ok=True)
    Path("conf/study/mine.yaml").write_text(text, encoding="utf-8")
    return preset_config("mine", Path())


def test_a_preset_builds_on_another(here):
    config = preset("defaults: [german_credit, _self_]\nseed: 7\ndata: {missing: {age: [999]}}")
    assert (config.seed, config.data.missing) == (7, {"age": ["999"]})
    assert config.split == preset_config("german_credit").split


def test_a_preset_means_what_params_would(here):
    config = preset(
        "data: {target: y, drop_rows: [NO, 042, 1.10, 2024-01-31]}\nmethods: {ga: {kind: stepwise}}"
    )
    assert (config.data.drop_rows, config.methods["ga"].kind) == (
        ["NO", "042", "1.10", "2024-01-31"],
        "stepwise",
    )


def test_numbers_keep_their_spelling_only_as_labels(here):
    config = preset(
        "data: {target: y, drop_rows: [1_2, +1, 0x1F, 1E3]}\nseed: 1_000\n"
        "methods: {ga: {generations: 1e2, mutation: 1E-2, popsize: +20}}"
    )
    assert config.data.drop_rows == ["1_2", "+1", "0x1F", "1E3"]
    ga = config.methods["ga"]
    assert (config.seed, ga.generations, ga.mutation, ga.popsize) == (1000, 100, 0.01, 20)


def test_a_base_that_was_removed_is_not_remembered(here):
    preset("data: {target: y}")
    Path("conf/study/mine.yaml").rename("conf/study/base.yaml")
    assert preset("defaults: [base.yaml, _self_]").data.target == "y"
    Path("conf/study/base.yaml").unlink()
    with pytest.raises(FewfitError, match=r"Cannot compose .*base"):
        preset("defaults: [base, _self_]")


def test_a_preset_needs_no_defaults(here):
    assert preset("data: {path: a.csv, target: y}").data.target == "y"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [nothing, _self_]", "Cannot compose .*nothing"),
        ("defaults: [2024]", "Cannot compose .*2024"),
        ("data: {target", "(?s)not valid YAML.*line 1"),
        ("defaults: [mine, _self_]", "builds on itself"),
        ("defaults: [us_states, _self_]\nsead: 1", "Did you mean 'seed'"),
    ],
)
def test_faulty_presets_are_named(text, message, here):
    with pytest.raises(FewfitError, match=message):
        preset(text)


def test_dvc_can_fill_and_empty_every_list(here):
    config = preset_config("us_states")
    Path("params.yaml").write_text(params_text(config), encoding="utf-8")
    for key in ("drop_rows", "force", "log", "missing"):
        for value in ("[AK]", "[]"):
            apply_overrides("params.yaml", [f"data.{key}={value}"])
    assert study_config(read_params()) == config


def test_equal_settings_give_equal_text():
    config = preset_config("toyota_corolla")
    assert params_text(config) == params_text(study_config(config.model_dump()))
