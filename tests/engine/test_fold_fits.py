"""Cross-validation where a fold cannot estimate a level."""

import numpy as np
import pandas as pd
import pytest
from support import synthetic

import fewfit

FOLDS = np.arange(400) % 5


def with_rare_levels(logistic, rows=400, columns=7):
    """L1 and L2 have one row each. With two classes, L0 and L3 hold one of them."""
    rng = np.random.default_rng(0)
    frame, codes = (
        synthetic(0, logistic=logistic, rows=rows, columns=columns),
        rng.integers(9, size=rows),
    )
    codes[np.isin(codes, [1, 2])], codes[[-2, -1]] = 4, [1, 2]
    if logistic:
        frame.loc[np.isin(codes, [0, 3]), "y"] = 0
    else:
        frame["y"] += codes
    return frame.assign(c=[f"L{code}" for code in codes], w=rng.uniform(0.5, 2, rows))


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("method", "force"),
    [("lasso", ["c"]), ("ridge", ["c"]), ("relaxed_lasso", ["c"]), ("relaxed_lasso", [])],
)
def test_a_baseline_changes_no_loss(method, force, weights, logistic):
    frame = with_rare_levels(logistic)
    first, *others = (
        fewfit.select(frame, "y", method, force=force, weights=weights, reference={"c": level})
        for level in ("L0", "L1", "L3", "L4")
    )
    for found in others:
        assert found.tables["path"]["cv_loss"] == pytest.approx(
            first.tables["path"]["cv_loss"], rel=1e-4
        )


def test_a_baseline_changes_no_loss_on_a_wide_table():
    frame = with_rare_levels(False, rows=150, columns=200)
    frame["y"] += 30 * (frame["c"] == "L8")
    first, *others = (
        fewfit.select(frame, "y", "relaxed_lasso", reference={"c": level})
        for level in ("L0", "L1", "L8")
    )
    assert "c" in first.terms
    assert [found.score for found in others] == pytest.approx([first.score] * 2)


@pytest.mark.parametrize(
    ("method", "options"),
    [("lasso", {}), ("relaxed_lasso", {}), ("ga", {"fitness": "cv", "generations": 2})],
)
def test_a_level_that_a_fold_lacks_gets_the_average_effect(method, options):
    frame, errors = with_rare_levels(False)[["c", "y"]], []
    for fold in range(5):
        effects = frame["c"].map(frame[fold != FOLDS].groupby("c")["y"].mean())
        errors.append((frame["y"] - effects.fillna(effects.mean()))[fold == FOLDS])
    found = fewfit.select(frame, "y", method, force=["c"], fold_ids=FOLDS, **options)
    assert found.score == pytest.approx((pd.concat(errors) ** 2).mean(), rel=1e-7)
