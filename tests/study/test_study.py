"""The whole study: honesty on noise, no leaks, and resamples that respect groups and time."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, study, synthetic

import fewfit
from fewfit.data.observations import observe, read_data
from fewfit.design.matrix import make_design
from fewfit.engine import greedy
from fewfit.methods import DEFAULT_RUN, stepwise
from fewfit.model.storage import to_json
from fewfit.pipeline.commented import params_text
from fewfit.pipeline.presets import preset_config, presets
from fewfit.study import workers
from fewfit.study.config import ComputeSettings, study_config
from fewfit.study.resampling import resamples
from fewfit.study.split import split_rows
from fewfit.study.whole import run_study

QUICK = {"ga": {"generations": 8, "popsize": 16}, "isomap": {"max_rows": 60}}


def test_pure_noise_scores_like_chance():
    aucs, found = [], 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.standard_normal((200, 12))).assign(y=rng.integers(2, size=200))
        summary = fewfit.compare(
            frame, "y", split={"kind": "none"}, methods=QUICK, seed=seed
        ).summary
        aucs.append([method["resampled"]["auc"] for method in summary["methods"].values()])
        found += not summary["recommendation"]["text"].startswith("Nothing was found")
    assert np.abs(np.mean(aucs, axis=0) - 0.5).max() < 0.05
    assert found <= 1


@pytest.mark.parametrize("logistic", [True, False])
def test_test_rows_decide_nothing(logistic):
    frame = synthetic(0, "categorical", logistic, rows=240)
    frame.loc[::7, "x2"] = np.nan
    frame.insert(0, "counter", np.arange(240))
    changed = frame.copy()
    changed.loc[160:, "y"] = 1 - frame["y"]
    changed.loc[160:, ["x0", "x2", "counter"]] = [1000.0, np.nan, 5]
    changed.loc[160:, "x1"] = [f"a new level {row}" for row in range(80)]
    first, second = (
        fewfit.compare(table, "y", split={"kind": "head", "train": 160}, methods=QUICK)
        for table in (frame, changed)
    )
    assert first.summary["recommendation"] == second.summary["recommendation"]
    for name in DEFAULT_RUN:
        assert to_json(first.models[name]) == to_json(second.models[name])
        one, other = first.summary["methods"][name], second.summary["methods"][name]
        assert one["resampled"] == other["resampled"]
        assert one["test"] != other["test"]


def test_a_resample_is_the_whole_method_on_its_own_rows():
    frame = synthetic(1, "categorical")
    frame.loc[::5, "x0"] = np.nan
    config = study_config(
        {"data.target": "y", "split.kind": "none", "run": ["forward", "pca"], "resampling.folds": 3}
    )
    folds = run_study(config, lambda: (observe(frame, config.data), "")).tables["folds"]
    train = split_rows(observe(frame, config.data), config).train
    expected = [
        np.mean(
            (
                fewfit.select(frame.iloc[own], "y", name).model.predict(frame.iloc[rest])
                - train.y[rest]
            )
            ** 2
        )
        for name in config.run
        for own, rest in resamples(train, config.resampling, config.seed)
    ]
    assert folds["brier"] == pytest.approx(expected)


def test_bootstrap_lands_near_caret():
    data = study("personal_loan")
    result = fewfit.compare(
        data.train, data.target, exclude=["ID", "ZIP Code"], run=["forward", "backward", "stepwise"],
        split={"kind": "none"}, resampling={"kind": "bootstrap"},
    )  # fmt: skip
    for method in result.summary["methods"].values():
        assert method["resampled"]["accuracy"] == pytest.approx(0.948, abs=0.005)
        assert method["resampled"]["kappa"] == pytest.approx(0.69, abs=0.03)


def nested_splits(frame, **settings):
    """The table rows on each side of the holdout, of every resample and of their inner folds."""
    config = study_config({"data.target": "y", "resampling.bootstraps": 4}, settings)
    split = split_rows(observe(frame, config.data), config)
    train, rows = split.train, split.train.row_numbers - 1
    yield rows, split.test.row_numbers - 1
    for own, rest in resamples(train, config.resampling, config.seed):
        yield rows[own], rows[rest]
        for inner, held_out in make_design(train, own).folds(5, None, np.random.default_rng(0)):
            yield rows[own[inner]], rows[own[held_out]]


@pytest.mark.parametrize("kind", ["cv", "bootstrap"])
def test_groups_and_copies_stay_on_one_side(kind):
    frame = synthetic(0, rows=300)
    groups = np.random.default_rng(0).integers(40, size=300)
    pairs = list(
        nested_splits(
            frame.assign(g=groups),
            split={"kind": "group", "column": "g"},
            resampling={"kind": kind},
        )
    )
    assert len(pairs) > 20
    assert all(len(rest) and not set(groups[own]) & set(groups[rest]) for own, rest in pairs)
    assert all(
        not set(own) & set(rest) for own, rest in nested_splits(frame, resampling={"kind": kind})
    )


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
def test_time_only_runs_forwards(form):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        np.random.default_rng(0).integers(90, size=300), "D"
    )
    frame = synthetic(0, rows=300).assign(day=times.strftime(form))
    pairs = list(nested_splits(frame, split={"kind": "time", "column": "day"}))
    assert len(pairs) > 20
    assert all(times[own].max() < times[rest].min() for own, rest in pairs)
    result = fewfit.compare(
        frame, "y", split={"kind": "time", "column": "day"}, run=["lasso", "relaxed_lasso"]
    )
    assert result.summary["recommendation"]["found_signal"]


def test_random_splits_are_stratified():
    frame = synthetic(0, rows=400).assign(y=(np.arange(400) < 40).astype(int))
    (train, test), *_ = nested_splits(frame)
    assert (len(train), (train < 40).sum(), (test < 40).sum()) == (280, 28, 12)


def test_few_events_get_fewer_folds_or_a_refusal():
    frame = synthetic(0, rows=100).assign(y=(np.arange(100) < 4).astype(int))
    result = fewfit.compare(frame, "y", split={"kind": "none"}, run=["forward", "lasso"])
    assert any(note.startswith("Used 4 folds, not 10") for note in result.summary["notes"])
    with pytest.raises(fewfit.FewfitError, match="1 positive and 96 negative"):
        fewfit.compare(frame[3:], "y", split={"kind": "none"})


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_results_do_not_depend_on_the_workers(backend, monkeypatch):
    monkeypatch.setattr(workers, "FEWEST_CELLS_FOR_THREADS", 0)
    monkeypatch.setattr(workers, "FEWEST_CELLS_FOR_PROCESSES", 0 if backend == "loky" else 1e9)
    assert workers.Pool.suited_to(ComputeSettings(workers=3), 1000, 143).backend == backend
    frame = synthetic(2, "categorical")
    one, three = (
        fewfit.compare(frame, "y", methods=QUICK, compute={"workers": count}) for count in (1, 3)
    )
    assert one.summary == three.summary
    assert one.findings.tables == three.findings.tables


def test_methods_that_cannot_apply_are_skipped():
    result = fewfit.compare(synthetic(0, rows=60, columns=80), "y", run=["full", "forward"])
    assert result.summary["methods"]["full"]["status"] == "skipped"
    assert "Skipped full: It needs the full model" in repr(result)
    assert result.recommended == "forward"


def test_a_leak_is_flagged_and_separation_is_counted_in_resamples():
    frame = synthetic(0)
    warnings = fewfit.compare(
        frame.assign(paid=frame["y"] * 10 + frame["x0"]), "y", run=["forward"]
    ).summary["warnings"]
    assert warnings[0].startswith("Possible leak: 'paid'")
    assert "In 10 of 10 resamples, the model was separated" in warnings[-1]


@pytest.mark.parametrize("name", presets())
def test_every_example_study_runs(name, tmp_path):
    config = study_config(preset_config(name).model_dump(), {"resampling.folds": 2})
    result = fewfit.compare(read_data(config.data), config.data.target, **config.model_dump())
    assert {method["status"] for method in result.summary["methods"].values()} == {"ok"}
    assert result.summary["rows"]["train"] == len(study(name).train) or name == "toyota_corolla"
    if name == "german_credit":
        assert result.models["stepwise"].terms == ["checking", "duration", "history", "savings"]
    result.save(tmp_path)
    assert result.summary["recommendation"]["text"] in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


def test_the_shipped_params_are_the_loan_study():
    shipped = ROOT / "params.yaml"
    assert shipped.read_text(encoding="utf-8") == params_text(preset_config("personal_loan"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"resampeling": {}}, "'resampeling' is not a setting. Did you mean 'resampling'"),
        ({"split.kind": "randon"}, "split.kind: 'randon' is not valid. Did you mean 'random'"),
        (
            {"methods.ga.popsiz": 3},
            "^methods.ga: 'popsiz' is not a setting. Did you mean 'popsize'",
        ),
        ({"methods.ga.popsize": -1}, "methods.ga.popsize: Input should be greater"),
        ({"methods.foward.criterion": "bic"}, "Did you mean 'forward'"),
        ({"methods.forward.criterion": "aicc"}, "Did you mean 'aic'"),
        ({"run": ["laso"]}, "Did you mean 'lasso'"),
        ({"methods": {"../x": {"kind": "full"}}}, "cannot name a method"),
        ({"methods.stepwise.p_enter": 0.2}, "p_enter must not exceed p_remove"),
        ({"cutoff.rule": "fixed"}, "needs a value"),
        (
            {"split": {"kind": "time", "column": "t"}, "resampling.kind": "bootstrap"},
            "keeps rows in order",
        ),
    ],
)
def test_mistakes_in_settings_are_named(settings, message):
    with pytest.raises(fewfit.FewfitError, match=message):
        study_config({"data.target": "y"}, settings)


def test_the_data_hash_covers_the_column_names():
    frame, settings = synthetic(0), {"run": ["full"], "resampling": {"kind": "none"}}
    hashes = {
        fewfit.compare(each, "y", **settings).summary["data_hash"]
        for each in (frame, frame.copy(), frame.rename(columns={"x0": "x1", "x1": "x0"}))
    }
    assert len(hashes) == 2


def test_a_method_that_is_refused_is_not_resampled(monkeypatch):
    monkeypatch.setattr(greedy, "MOST_WALK_WORK", 2.6e4)  # only a resample's fewer rows would pass
    frame, walks, search = synthetic(0, rows=200), [], stepwise.search
    monkeypatch.setattr(stepwise, "search", lambda *given: walks.append(1) or search(*given))
    study = fewfit.compare(frame, "y", run=["full", "backward"], split={"kind": "none"})
    assert "too long" in study.summary["methods"]["backward"]["reason"]
    assert not walks
    assert fewfit.select(frame[:170], "y", "backward").terms
