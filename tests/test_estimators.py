import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import synthetic

import fewfit
from fewfit import FewfitClassifier, FewfitRegressor, FewfitSelector


@parametrize_with_checks(
    [FewfitClassifier(), FewfitRegressor(), FewfitSelector(), FewfitRegressor("lasso")]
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
    assert [regressor.intercept_, *regressor.coef_] == pytest.approx(
        [pipeline[1].intercept_, *pipeline[1].coef_]
    )
