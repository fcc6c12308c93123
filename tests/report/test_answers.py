"""What the report, the terminal and a notebook say."""

import html
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from real_tables import raw
from support import synthetic

import fewfit
from fewfit.figures import about, percent, ratio_text
from fewfit.report.charts import chart, short
from fewfit.report.pages import study_page

DEFAULTS = raw("ISLR/Default")


@cache
def rare(**cutoff):
    settings = {"split": {"kind": "head", "train": 7000}, "resampling": {"folds": 3}}
    return fewfit.compare(
        DEFAULTS, "default", run=["full", "forward", "exhaustive"], cutoff=cutoff, **settings
    )


def words(study):
    page = re.sub(
        r"(?s)<style>.*?</style>|<details id=.provenance.*", "", study_page(study.findings)
    )
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_the_answers_use_the_classes_names_and_no_costs_unless_given():
    plain, costly = words(rare()), words(rare(cost_fn=10))
    assert "the chance that default is “Yes” rises with balance." in plain
    assert "student is No (the baseline)" in plain and "balance is 8" in plain
    assert "The best subset of each size that exhaustive found" in plain
    assert not re.search(r"accept|refuse|cost per row|expected cost", plain.lower())
    assert "to call every row No costs" in costly and "Calling a “No” row “Yes” costs 1" in costly
    assert "forward = exhaustive" in plain and "Same model as forward: exhaustive." in repr(rare())


def test_effects_are_per_round_step():
    study = rare()
    changes, coefficients = (
        study.table("forward/changes").set_index("change"),
        study["forward"].coefficients,
    )
    assert changes.loc["rises by 200", ["effect", "low"]].tolist() == pytest.approx(
        200 * coefficients.loc["balance", ["estimate", "low"]].to_numpy()
    )


def test_bands_and_the_cutoffs_neighbours_equal_those_by_hand():
    study = fewfit.compare(
        DEFAULTS, "default", run=["full"], split={"kind": "none"}, resampling={"kind": "none"}
    )
    y, p = DEFAULTS["default"].eq("Yes").to_numpy(), study.model.predict(DEFAULTS)
    bands = study.table("full/bands").query("variable == 'balance'")
    edges = [float(label.split()[0]) for label in bands["band"][1:]]
    by_hand = (
        pd.DataFrame({"actual": y, "predicted": p})
        .groupby(np.digitize(DEFAULTS["balance"], edges))
        .mean()
    )
    assert bands[["actual", "predicted"]].to_numpy() == pytest.approx(by_hand.to_numpy())
    assert bands["share"].tolist() == pytest.approx([0.2] * 5, abs=0.04)

    around = study.table("around_cutoff")
    assert (
        study.model.cutoff in around["cutoff"].tolist()
        and around["cutoff"].max() < 5 * study.model.cutoff
    )
    for row in around.itertuples():
        called = p >= row.cutoff
        benefit = (y & called).mean() - (~y & called).mean() * row.cutoff / (1 - row.cutoff)
        expected = [called.mean(), y[called].mean(), y[~called].mean(), benefit]
        assert [
            row.share_called,
            row.rate_if_called,
            row.rate_if_not,
            row.net_benefit,
        ] == pytest.approx(expected)


def test_the_influence_table_starts_with_the_largest_cooks_distances():
    train, table = DEFAULTS[:7000], rare().table("full/influence")
    X = sm.add_constant(
        train[["balance", "income"]].assign(student=train["student"].eq("Yes") * 1.0)
    )
    cook = (
        sm.GLM(train["default"].eq("Yes"), X, sm.families.Binomial())
        .fit()
        .get_influence()
        .cooks_distance[0]
    )
    assert table["row"][:10].tolist() == (np.argsort(-np.asarray(cook))[:10] + 1).tolist()
    assert set(table["row"][:10]) <= set(rare().table("full/residuals")["row"])
    assert table["residual"].tolist() == pytest.approx(
        (table["outcome"] - table["fitted"]).tolist()
    )


@pytest.mark.parametrize("method", ["full", "ridge"])
def test_a_row_that_moves_the_model_is_a_warning(method):
    frame = synthetic(0, logistic=False, rows=100)
    settings = {"run": [method], "split": {"kind": "none"}, "resampling": {"kind": "none"}}
    assert fewfit.compare(frame, "y", **settings).summary["warnings"] == []
    frame.loc[6, ["x0", "y"]] = 5, -25
    study = fewfit.compare(frame, "y", **settings)
    assert study.summary["warnings"][0].startswith("Row 7 alone moves the model a lot")
    assert "Row 7" not in study.findings.summary.notices[-1].redacted().text


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        (lambda y, rng: y, None),
        (lambda y, rng: y * rng.integers(2, size=len(y)), "it is off on average"),
        (lambda y, rng: 0 * y, "all of one class"),
        (lambda y, rng: rng.permutation(y), "clearly worse on the test rows"),
    ],
)
@pytest.mark.parametrize("resampling", [{"folds": 3}, {"kind": "none"}])
def test_test_rows_that_differ_raise_a_doubt(change, doubt, resampling):
    frame = synthetic(0, rows=3000)
    frame.loc[2000:, "y"] = change(frame["y"].to_numpy()[2000:], np.random.default_rng(0))
    study = fewfit.compare(
        frame, "y", run=["full"], split={"kind": "head", "train": 2000}, resampling=resampling
    )
    for text in (repr(study), study._repr_html_(), words(study)):
        assert doubt in text if doubt else not re.search("off on average|clearly worse", text)


def test_the_words_follow_the_part_that_carries_the_effect():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((1500, 3)), columns=["a", "b", "c"])
    frame["level"] = ["a rare one", *rng.choice(["p", "q"], 1499, p=[0.7, 0.3])]
    gaps = rng.random(1500) < 0.3
    frame["y"] = (
        3 * frame["a"] * frame["b"] + 4 * gaps + 9 * (frame.index == 0) + rng.normal(size=1500)
    )
    frame.loc[gaps, "c"] = None
    for method in ("additive", "full"):
        settings = {
            "data": {"interactions": [["a", "b"]]},
            "split": {"kind": "none"},
            "resampling": {"kind": "none"},
        }
        text = words(study := fewfit.compare(frame, "y", run=[method], **settings))
        assert "depends on a and b together" in text and "is higher where c is missing" in text
    assert abs(study.table("full/changes").set_index("change")["effect"]["is q"]) < 0.2


def test_a_variable_that_acts_through_a_pair_shows_no_effect_of_its_own():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((1500, 3)), columns=["a", "b", "c"])
    frame["y"] = (
        3 * frame["a"] * frame["b"] + frame["a"] + frame["c"] + rng.logistic(size=1500)
    ) > 0
    study = fewfit.compare(frame, "y", run=["additive"], resampling={"kind": "none"})
    assert study.table("additive/changes")["variable"].tolist() == ["c"]
    assert "b" in study.table("additive/terms")["term"].tolist()
    assert sorted(re.findall(r"(\w)\. With a 95% band", words(study))) == ["a", "c"]


def test_sentences_do_not_run_together():
    frame = synthetic(1, rows=400, columns=10).assign(w=np.arange(400) % 3 + 1)
    settings = {"data": {"weights": "w"}, "split": {"refit": True}, "resampling": {"folds": 2}}
    study = fewfit.compare(frame, "y", run=["forward"], **settings)
    page = re.sub(r"</?[bi]>", "", study_page(study.findings))
    assert "rows. Shares and metrics" in page and "other variables. It calls" in page


def test_long_labels_keep_their_ends():
    assert short("sensor_reading_123", 16) == " sensor_rea…_123"
    assert short("sensor_123", 16) == " sensor_123"


def test_the_terminal_leads_with_the_result():
    lines = repr(
        fewfit.compare(
            raw("modeldata/ames"), "Sale_Price", run=["full"], resampling={"kind": "none"}
        )
    ).splitlines()
    assert lines[2].startswith("method") and len(lines) < 20


def test_dvc_metrics_hold_the_cutoff(tmp_path):
    rare().save(tmp_path)
    found = json.loads((tmp_path / "metrics.json").read_text())["recommended"]
    called = rare().model.predict(DEFAULTS[7000:]) >= found["cutoff"]
    assert found["at_cutoff"]["test_share_called"] == pytest.approx(called.mean())


def test_a_notebook_can_index_and_plot(tmp_path):
    study = rare()
    assert study["forward"].terms == fewfit.select(DEFAULTS[:7000], "default", "forward").terms
    assert len(study["forward"].table("steps")) == 3 and "full" in study
    with pytest.raises(KeyError, match="Did you mean 'forward'"):
        study["forwards"]
    assert len(study.plot().get_axes()) == 5 and "Net benefit" in study.plot()._repr_svg_()

    frame = synthetic(0, "categorical", logistic=False)
    fewfit.select(frame, "y", "full", splines=["x2"], interactions=[["x0", "x1"]]).model.save(
        tmp_path / "model.json"
    )
    model = fewfit.load_model(tmp_path / "model.json")
    (curve,) = [
        axes.lines[0] for axes in model.plot().get_axes() if axes.get_xlabel().strip() == "x2"
    ]
    along = frame[:1].loc[[0] * len(curve.get_xdata())].assign(x2=curve.get_xdata())
    assert curve.get_ydata() == pytest.approx(model.contributions(along)["x2"].to_numpy())


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ((0.12341, 0.12346), "0.12343"),
        ((1e9, 1e9 + 4), "1,000,000,002"),
        ((0, 4e7), "20M"),
        ((0, 1), "0.50"),
    ],
)
def test_every_tick_says_its_own_value(ends, expected):
    axis = chart("", "").xaxis
    ticks = np.linspace(*ends, 6 if expected == "0.12343" else 5)
    assert expected in axis.get_major_formatter().format_ticks(ticks)


def test_figures_keep_the_digits_that_matter():
    assert [ratio_text(each) for each in (1.0000312, 0.9971, 3.217)] == [
        "1.000031",
        "0.9971",
        "3.22",
    ]
    assert [percent(each) for each in (0, 0.00331, 0.5, 0.9996, 1)] == [
        "0%",
        "0.33%",
        "50%",
        "99.96%",
        "100%",
    ]
    assert [about(each) for each in (38277.1, 0.07791, 0)] == ["38,300", "0.0779", "0"]
