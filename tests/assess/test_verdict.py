"""The recommendation, the test for signal, the intervals, and the warnings of flattery."""

import numpy as np
import pandas as pd
import pytest
from real_tables import raw
from scipy import special, stats
from support import study, synthetic
from verdicts import covers, draw, finds_signal

import fewfit
from fewfit.assess import roc
from fewfit.assess.agreement import chance_of_agreement
from fewfit.assess.held_out import TAIL_CAUTION, HeldOut
from fewfit.assess.verdict import judge_resampled
from fewfit.data.dataset import Dataset, Schema, Target
from fewfit.engine.families import LOGISTIC

QUICK = {"run": ["forward", "ridge"], "resampling": {"folds": 5}}


@pytest.mark.parametrize(
    ("lean_loss", "error", "winner"),
    [(0.509, 0.02, "lean"), (0.511, 0.02, "big"), (0.509, 0.005, "big")],
)
def test_a_simpler_model_must_be_within_one_error_and_two_percent(lean_loss, error, winner):
    losses, errors = {"big": 0.5, "lean": lean_loss}, {"big": error, "lean": 1.0}
    verdict = judge_resampled(losses, errors, 0.7, {"big": 9, "lean": 4}, ["big"])
    assert (verdict.best, verdict.recommended) == ("big", winner)


def test_an_empty_model_is_not_recommended_where_there_is_signal():
    given = (
        {"ridge": 0.69, "empty": 0.693},
        {"ridge": 0.02, "empty": 0},
        0.693,
        {"ridge": 5, "empty": 0},
    )
    assert judge_resampled(*given, ["ridge"]).recommended == "ridge"
    assert judge_resampled(*given, []).recommended == "empty"


def test_the_recommendation_says_what_it_gives_up():
    frame = study("personal_loan").frame
    settings = {"exclude": ["ID", "ZIP Code"], "split": {"kind": "head", "train": 1500}}
    summary = fewfit.compare(frame, "Personal Loan", run=["forward", "lasso"], **settings).summary
    own, best = (summary["methods"][name]["resampled"]["log_loss"] for name in ("forward", "lasso"))
    assert best < own < 1.02 * best
    assert (
        f"gives up {own / best - 1:.1%} in out-of-fold log loss beside lasso"
        in summary["recommendation"]["text"]
    )


@pytest.mark.parametrize(("effect", "least", "most"), [(1.2, 27, 30), (0, 0, 1)])
def test_clear_signal_on_few_rows_is_found_and_noise_is_not(effect, least, most):
    found = sum(
        finds_signal(seed, 120, 8, effect, "balanced", "random", **QUICK) for seed in range(30)
    )
    assert least <= found <= most


@pytest.mark.parametrize(("target", "split"), [("rare", "random"), ("balanced", "group")])
def test_intervals_mostly_cover(target, split):
    shares = pd.DataFrame(covers(seed, target, split, "3 folds") for seed in range(40)).mean()
    assert shares[["log_loss", "auc", "test_auc"]].min() >= 0.85


def held_out(y, groups=None):
    dataset = Dataset(
        Schema([]), np.empty((0, len(y))), {}, y, Target("y", "1", "0"), y, groups=groups
    )
    return HeldOut(dataset, [np.arange(len(y))], 1.0)


def scores(rows=300):
    rng = np.random.default_rng(0)
    p = rng.uniform(0.05, 0.95, rows).round(2)
    return (rng.random(rows) < p).astype(float), p


@pytest.mark.parametrize("size", [1, 6])
def test_standard_errors_match_the_jackknife(size):
    (y, p), groups = scores(), np.arange(300) // size
    estimates = held_out(y, groups if size > 1 else None).estimates([p])
    left_out = pd.DataFrame(
        LOGISTIC.measure(y[groups != g], p[groups != g]) for g in np.unique(groups)
    )
    errors = np.sqrt(left_out.var(ddof=0) * (len(left_out) - 1))
    for name in estimates.keys() - {"ks"}:  # the jackknife fails for a maximum
        assert estimates[name].value == pytest.approx(LOGISTIC.measure(y, p)[name])
        assert estimates[name].error == pytest.approx(errors[name], rel=0.04), name


def test_the_rank_test_is_mann_whitneys():
    y, p = scores(60)
    scored = held_out(y)
    plain = stats.mannwhitneyu(p[y == 1], p[y == 0], alternative="greater", use_continuity=False)
    assert stats.norm.isf(scored.rank_p_value(scored.ranks([p], [0 * p]))) == pytest.approx(
        stats.norm.isf(plain.pvalue), rel=0.01
    )


def test_copies_within_groups_do_not_narrow_the_test_auc():
    y, p = scores()
    once, groups = roc.auc_interval(roc.placements(y, p)), np.arange(300).repeat(5)
    y, p = y.repeat(5), p.repeat(5)
    copied = roc.auc_interval(roc.placements(y, p), (groups[y == 1], groups[y == 0]))
    assert copied["variance"] == pytest.approx(once["variance"], rel=0.01)


def test_the_test_auc_of_a_few_events_is_covered():
    rng, y = np.random.default_rng(0), np.repeat([1.0, 0.0], [15, 150])
    true = special.ndtr(1.5 / np.sqrt(2))
    found = [roc.auc_interval(roc.placements(y, rng.normal(1.5 * y))) for _ in range(400)]
    assert 0.94 <= np.mean([each["low"] <= true <= each["high"] for each in found]) <= 0.99


def warnings_of(frame, **settings):
    return fewfit.compare(
        frame, "y", run=["full"], **{"resampling": {"folds": 2}} | settings
    ).summary["warnings"]


def test_repeated_subjects_are_warned_of_unless_they_are_kept_together():
    frame = draw(np.random.default_rng(0), 300, "balanced", "group")
    (warning,) = warnings_of(frame, data={"id": "unit"})
    assert "share their 'unit' with a training row" in warning
    assert "split.kind=group" in warning
    assert not warnings_of(frame, data={"id": "unit"}, split={"kind": "group", "column": "unit"})
    assert not warnings_of(frame.assign(unit=np.arange(300) % 298), data={"id": "unit"})
    for kind in ("none", "head"):
        assert "held-out rows" in warnings_of(frame, data={"id": "unit"}, split={"kind": kind})[0]
    assert "their 'patient_id'" in warnings_of(frame.rename(columns={"unit": "patient_id"}))[0]


@pytest.mark.parametrize("logistic", [True, False])
def test_copied_rows_are_warned_of_but_rows_alike_by_chance_are_not(logistic):
    frame = synthetic(0, "categorical", logistic, rows=300)
    (warning,) = [w for w in warnings_of(pd.concat([frame, frame[:100]])) if "separ" not in w]
    assert "are copies of a training row" in warning
    assert "split.kind=group" in warning
    coarse = synthetic(0, logistic=logistic, rows=600).round()
    assert not warnings_of(coarse[["x0", "x1", "x2", "x3", "y"]])


def test_copies_are_found_under_new_ids_but_common_profiles_are_no_copies():
    biopsies = raw("MASS/biopsy").drop(columns="ID").rename(columns={"class": "y"})
    assert biopsies.duplicated().mean() > 0.3
    assert "copies" not in str(warnings_of(biopsies, positive="malignant"))
    oversampled = pd.concat([biopsies, biopsies[biopsies["y"] == "malignant"]])
    oversampled["row"] = np.arange(len(oversampled))
    warnings = warnings_of(oversampled, positive="malignant", data={"id": "row"})
    assert "are copies of a training row" in str(warnings)


@pytest.mark.parametrize("logistic", [True, False])
def test_many_levels_are_no_leak_unless_they_tell_the_target(logistic):
    frame = synthetic(0, logistic=False, rows=500, columns=2)
    telling = frame["y"].rank().astype(int) // 10
    if logistic:
        frame["y"] = (telling < 3).astype(int)
    settings = {"run": ["ridge"], "categorical": ["code"], "resampling": {"kind": "none"}}
    for codes, leaks in (
        (np.random.default_rng(0).integers(900, size=500), False),
        (telling, True),
    ):
        warnings = fewfit.compare(frame.assign(code=codes), "y", **settings).summary["warnings"]
        assert any(each.startswith("Possible leak: 'code'") for each in warnings) == leaks


@pytest.mark.parametrize("case", ["three groups", "between groups", "leave one out"])
def test_signal_is_found_however_few_units_a_fold_holds(case):
    rng = np.random.default_rng(0)
    rows = {"three groups": 300, "between groups": 240, "leave one out": 30}[case]
    unit = np.arange(rows) % (3 if case == "three groups" else 12)
    x = rng.standard_normal(rows)[unit if case == "between groups" else slice(None)]
    frame = pd.DataFrame({"x": x, "unit": unit, "y": 2 * x + rng.standard_normal(rows)})
    settings = {"split": {"kind": "group", "column": "unit"}}
    if case == "leave one out":
        settings = {"split": {"kind": "none"}, "resampling": {"folds": 30}}
    assert fewfit.compare(frame, "y", run=["full"], **settings).summary["recommendation"][
        "found_signal"
    ]


def test_an_empty_cell_of_the_confusion_matrix_leaves_room():
    y = (np.arange(300) < 11).astype(float)
    estimates = held_out(y).estimates([0.1 + 0.2 * y])
    assert estimates["tpr"].interval("tpr") == pytest.approx((0, 0.26), abs=0.05)  # Wilson's
    assert min(estimates[name].interval(name)[1] for name in ("bcr", "kappa", "f1")) > 0.3
    assert estimates["auc"].interval("auc") == pytest.approx((1 - 1 / 11, 1))


@pytest.mark.parametrize(("column", "row"), [("y", 8), ("x0", 8), ("x0", 290)])
def test_wild_cells_are_named_in_the_target_and_in_test_rows(column, row):
    frame = draw(np.random.default_rng(0), 300, "numeric", effect=2)
    frame.loc[row, column] = 99_999
    summary = fewfit.compare(frame, "y", run=["full", "forward"], split={"kind": "head"}).summary
    assert any(
        w.startswith(f"'{column}' holds 99999 in row(s) {row + 1},") for w in summary["warnings"]
    )
    own = summary["methods"][summary["recommended"]]["resampled"]["rmse"]
    assert ("do not rely" in summary["recommendation"]["text"]) == (
        own > summary["intercept_alone"]["rmse"]
    )


def study_of(frame, **settings):
    return fewfit.compare(frame, "y", **{"run": ["full"]} | settings)


@pytest.mark.parametrize("name", ["patient_id", "Subject", "customer no"])
def test_a_few_subjects_with_many_rows_are_warned_of(name):
    frame = synthetic(0, rows=300).assign(**{name: np.arange(300) % 10, "visit": np.arange(300)})
    assert f"share their '{name}'" in warnings_of(frame, data={"id": "visit"})[0]


def test_correlated_survey_answers_are_no_copies_until_they_are_copied():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        mood = rng.normal(size=(300, 1))
        answers = np.digitize(2 * mood + rng.normal(size=(300, 9)), [-1.6, -0.5, 0.5, 1.6])
        frame = pd.DataFrame(answers).assign(y=(mood[:, 0] + rng.normal(0, 0.5, 300) > 0) * 1)
        assert "copies" not in str(warnings_of(frame[[0, 1, 2, 3, 4, "y"]]))
        assert "copies" in str(warnings_of(pd.concat([frame, frame])))


def test_small_folds_bias_no_metric():
    frame = synthetic(0, logistic=False, rows=40, columns=3)
    study = study_of(frame, split={"kind": "none"}, resampling={"folds": 40})
    X = np.column_stack([np.ones(40), frame.drop(columns="y")])
    hat = X @ np.linalg.pinv(X)
    press = ((frame["y"] - hat @ frame["y"]) / (1 - hat.diagonal())) ** 2
    found = study.summary["methods"]["full"]["resampled"]
    assert found["rmse"] == pytest.approx(np.sqrt(press.mean()))
    assert found["r2"] == pytest.approx(1 - press.mean() / frame["y"].var(ddof=0))


def test_noise_has_no_ks_and_no_signal_in_sample():
    lows, found = [], []
    for seed in range(20):
        frame = draw(np.random.default_rng(seed), 120, "balanced", effect=0, columns=10)
        lows.append(study_of(frame).summary["methods"]["full"]["intervals"]["ks"][0])
        study = study_of(frame, run=["forward", "relaxed_lasso"], resampling={"kind": "none"})
        found.append(study.summary["recommendation"]["found_signal"])
    assert np.count_nonzero(lows) <= 2
    assert sum(found) <= 1


def test_one_test_group_gives_no_interval():
    frame = synthetic(0, rows=240).assign(site=np.arange(240) % 4)
    study = study_of(frame, split={"kind": "group", "column": "site"})
    assert study.table("test_auc")[["low", "high"]].isna().all(axis=None)


def test_an_empty_model_is_never_called_useful():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)))
    frame["y"] = 2 * frame[0] + rng.normal(size=200)
    frame.loc[8, "y"] = 9999
    text = study_of(frame, run=["forward"], split={"kind": "none"}).summary["recommendation"][
        "text"
    ]
    assert "no method keeps a variable" in text


@pytest.mark.parametrize("seed", range(3))
def test_a_large_effect_on_a_few_rows_is_signal(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((600, 2)) < 0.02, columns=["a", "b"], dtype=float)
    frame = frame.assign(
        c=rng.normal(size=600), y=8 * frame["a"] + 8 * frame["b"] + rng.normal(size=600)
    )
    assert fewfit.compare(frame, "y", run=["forward", "lasso"]).summary["recommendation"][
        "found_signal"
    ]


@pytest.mark.parametrize("spread", [0.1, 1, 2])
@pytest.mark.parametrize("shared", [0, 0.3, 0.6])
def test_the_bound_on_agreement_is_above_the_share_of_shuffles_and_near_it(spread, shared):
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 40))
    scores, outcomes = np.exp(spread * a), np.exp(spread * (shared * a + b))
    shuffled = rng.permuted(np.tile(outcomes, (100_000, 1)), axis=1)
    share = np.mean(shuffled @ scores >= outcomes @ scores)
    assert share <= chance_of_agreement(scores, outcomes) <= 30 * share + 1e-3


@pytest.mark.parametrize("rows", [30, 1000, 100_000])
@pytest.mark.parametrize("rare", [1, 3, 10])
def test_the_caution_covers_rare_rows_that_match_by_chance(rows, rare):
    outcomes = (np.arange(rows) < rare).astype(float)
    for matched in range(1, rare + 1):
        found = chance_of_agreement(np.roll(outcomes, rare - matched), outcomes)
        exact = stats.hypergeom.sf(matched - 1, rows, rare, rare)
        assert exact <= 1.1 * np.sqrt(2 * np.pi * rare) * found <= TAIL_CAUTION * found


def test_a_target_with_wild_values_is_not_taken_for_signal():
    found = 0
    for seed in range(30):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.random((200, 8)) < 0.03, dtype=float).add_prefix("x")
        frame["y"] = np.exp(2 * rng.normal(size=200))
        found += fewfit.compare(frame, "y", run=["forward"]).summary["recommendation"][
            "found_signal"
        ]
    assert found <= 1


def test_rows_that_are_never_held_out_do_not_shift_the_outcomes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "y": rng.lognormal(size=300)})
    train, rows = fewfit.select(frame, "y", "full").train, np.arange(1, 300, 2)
    assert HeldOut(train, [rows], 1.0).tail_p_value([train.y[rows]], [np.zeros(150)]) < 1e-6
