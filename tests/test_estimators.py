import numpy as np
import pytest
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import synthetic

import fewfit
from fewfit import FewfitClassifier, FewfitRegressor, FewfitSelector


@parametrize_with_checks(
    [FewfitClassifier(), FewfitRegressor(), FewfitSelector(), FewfitRegressor("lasso")],
    expected_failed_checks=lambda estimator: (
        {
            "check_sample_weight_equivalence_on_dense_data": "it shuffles the rows, and so the inner folds"
        }
        if estimator.method == "lasso"
        else {}
    ),
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_grid_search_on_a_frame_with_text_and_gaps():
    frame = synthetic(0, "overlapping")
    X, y = frame.drop(columns="y"), np.where(frame["y"], "stay", "leave")
    grid = [
        {"method": ["forward", "exhaustive"], "criterion": ["aic", "bic"]},
        {"method": ["lasso"]},
    ]
    search = GridSearchCV(
        FewfitClassifier(), grid, scoring="neg_log_loss", cv=3, error_score="raise"
    ).fit(X, y)
    same = fewfit.select(frame, "y", **search.best_params_)
    assert search.predict_proba(X)[:, 1] == pytest.approx(same.model.predict(frame))


def test_selector_in_a_pipeline_equals_the_regressor():
    frame = synthetic(1, logistic=False)
    X, y = frame.drop(columns="y"), frame["y"]
    pipeline = make_pipeline(FewfitSelector("exhaustive"), LinearRegression()).fit(X, y)
    regressor = FewfitRegressor("exhaustive").fit(X, y)
    assert pipeline[0].get_feature_names_out().tolist() == regressor.terms_
    assert pipeline.predict(X) == pytest.approx(regressor.predict(X))
    assert [regressor.intercept_, *regressor.coef_[regressor.support_]] == pytest.approx(
        [pipeline[1].intercept_, *pipeline[1].coef_]
    )


@pytest.mark.parametrize("kind", [FewfitClassifier, FewfitRegressor])
def test_scikit_learns_selectors_read_coef_by_input_feature(kind):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 6))
    y = 2 * X[:, 3] - 3 * X[:, 5] + rng.logistic(size=300)
    y = y > 0 if kind is FewfitClassifier else y
    estimator = kind(criterion="bic", random_state=None)
    for selector in (RFE(estimator, n_features_to_select=2), SelectFromModel(estimator)):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [3, 5]


@pytest.mark.parametrize("method", ["forward", "lasso"])
def test_whole_sample_weights_are_counts_and_others_sampling_weights(method):
    frame = synthetic(0)
    X, y, whole = frame.drop(columns="y"), frame["y"], np.arange(len(frame)) % 4
    for weights, weighting, setting in (
        (whole, "auto", "counts"),
        (whole / 7, "auto", "weights"),
        (whole, "sampling", "weights"),
    ):
        found = FewfitClassifier(method, weighting=weighting).fit(X, y, sample_weight=weights)
        same = fewfit.select(frame.assign(w=whole), "y", method, **{setting: "w"})
        assert found.predict_proba(X)[:, 1] == pytest.approx(same.model.predict(X))


def test_coefficients_follow_each_refit():
    frame = synthetic(0, "categorical", logistic=False)
    X, y = frame.drop(columns="y"), frame["y"]
    regressor = FewfitRegressor("full").fit(X, y)
    levels = [0, *regressor.coefficients_.filter(like="x4[")]
    assert regressor.coef_[regressor.coef_names_.index("x4")] == pytest.approx(np.ptp(levels))
    X = X.select_dtypes(float)
    regressor.set_params(method="pca").fit(X, y)
    assert regressor.predict(X) == pytest.approx(X @ regressor.coef_ + regressor.intercept_)
    assert not hasattr(regressor.set_params(method="isomap").fit(X, y), "coef_")
