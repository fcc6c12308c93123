"""scikit-learn estimators over `select`. They take arrays, or DataFrames with text and gaps."""

import warnings
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from fewfit.api import select_from, settings_of
from fewfit.data.columns import with_text_names
from fewfit.data.dataset import Target
from fewfit.data.observations import Observations
from fewfit.labels import label_text
from fewfit.reading.cells import is_awkward, workable

# Whole weights that average more may well be a survey's.
USUAL_COUNT = 10


class _Selecting(BaseEstimator):
    """`method`, `criterion`, `categorical`, `force` and `options` are as for `fewfit.select`.

    `weighting` says what `sample_weight` holds: counts, sampling weights, or counts if it is whole.
    """

    def __init__(
        self,
        method: str = "forward",
        *,
        criterion: str | None = None,
        categorical: Sequence[str] | None = None,
        force: Sequence[str] | None = None,
        options: dict[str, Any] | None = None,
        weighting: Literal["auto", "counts", "sampling"] = "auto",
        random_state: int | np.random.RandomState | None = 123,
    ) -> None:
        self.method = method
        self.criterion = criterion
        self.categorical = categorical
        self.force = force
        self.options = options
        self.weighting = weighting
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            least = 3 if reset else 1
            X = validate_data(
                self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=least
            )
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(X.shape[1])])
        return with_text_names(pd.DataFrame(X, copy=False).set_axis(list(names), axis=1))

    def _outcomes(self, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = workable(y) if isinstance(y, pd.Series) and is_awkward(y.dtype) else y
        return column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)

    def _weighed(self, rows: Observations, sample_weight: Any) -> Observations:
        weights = check_array(
            sample_weight,
            ensure_2d=False,
            dtype=float,
            ensure_non_negative=True,
            input_name="sample_weight",
        )
        if weights.shape != rows.y.shape or not weights.any():
            raise ValueError("sample_weight needs one weight per row, and they cannot all be zero.")
        whole = not (weights % 1).any()
        if whole and self.weighting == "auto" and weights.mean() > USUAL_COUNT:
            text = (
                f"sample_weight is taken as counts of {weights.sum():,.0f} rows. Set "
                f'weighting="counts" or "sampling".'
            )
            warnings.warn(text, stacklevel=4)
        if self.weighting not in ("auto", "sampling", *["counts"] * whole):
            raise ValueError("weighting must be auto, sampling or, for whole numbers, counts.")
        return (
            rows.repeated(weights)
            if whole and self.weighting != "sampling"
            else rows.weighted(weights)
        )

    def _select(
        self, frame: pd.DataFrame, y: np.ndarray, classes: np.ndarray | None, sample_weight: Any
    ) -> None:
        check_consistent_length(frame, y)
        name = "y"
        while name in frame:
            name += "_"
        target = (
            Target(name)
            if classes is None
            else Target(name, label_text(classes[1]), label_text(classes[0]))
        )
        outcomes = (y if classes is None else y == classes[1]).astype(float)
        options = {"categorical": self.categorical, "force": self.force, **(self.options or {})}
        options |= {"criterion": self.criterion} if self.criterion else {}
        if options.get("counts") or options.get("weights"):
            raise ValueError("Pass counts or weights to fit, as sample_weight.")
        if not hasattr(self, "feature_names_in_"):
            options.setdefault("numeric", list(frame.select_dtypes("number")))
        rows = Observations(frame, target, outcomes, np.arange(1, len(y) + 1), [])
        if sample_weight is not None:
            rows = self._weighed(rows, sample_weight)
            if classes is not None and not np.ptp(rows.y):
                raise ValueError("Only one class has any sample_weight.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        data, method_options = settings_of(self.method, options)
        found = select_from(rows, data, self.method, method_options, int(seed))
        self.model_ = found.model
        self.terms_ = found.terms
        self.score_ = found.score
        self.notes_ = found.notes
        self.support_ = frame.columns.isin(found.model.variables)
        self._inputs = frame.columns.tolist()

    def _in_original_units(self) -> np.ndarray:
        """The intercept, and the model's weight on each encoded column."""
        weights = self.model_.column_weights
        if weights is None:
            raise AttributeError("An Isomap model has no coefficients on its inputs.")
        return self.model_.encoding.units.original(np.append(self.model_.intercept, weights))

    @property
    def coefficients_(self) -> pd.Series:
        """A coefficient for each number that the model keeps, and for each level but the first."""
        return pd.Series(self._in_original_units()[1:], self.model_.encoding.column_names)

    @property
    def coef_(self) -> np.ndarray:
        """One per input feature, 0 if it is left out. For a curve or many levels, the effects' range."""
        encoding = self.model_.encoding
        parts = np.split(self._in_original_units(), encoding.starts)[1:-1]
        by_name = {
            term.name: term.effect_size(own)
            for term, own in zip(encoding.terms, parts, strict=True)
        }
        return np.array([by_name.get(name, 0.0) for name in self._inputs])

    @property
    def coef_names_(self) -> list[str]:
        return list(self._inputs)

    @property
    def intercept_(self) -> float:
        return float(self._in_original_units()[0])

    def _predictions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(self._frame(X, reset=False))


class FewfitClassifier(ClassifierMixin, _Selecting):
    """Logistic regression on selected variables. `predict` cuts at 0.5; `classes_[1]` is positive.

    >>> import fewfit
    >>> credit = fewfit.read_table("data/german_credit.csv")
    >>> X, y = credit.drop(columns="good_bad"), credit["good_bad"]
    >>> FewfitClassifier("forward", criterion="bic", categorical=["purpose"]).fit(X, y).terms_[:3]
    ['checking', 'duration', 'history']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y = self._frame(X, reset=True), self._outcomes(y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported. y has {len(self.classes_)} class(es)."
            )
        self._select(frame, y, self.classes_, sample_weight)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        positive = self._predictions(X)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: Any) -> np.ndarray:
        called = self._predictions(X) >= 0.5
        return self.classes_[called.astype(int)]


class FewfitRegressor(RegressorMixin, _Selecting):
    """Linear regression on selected variables."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._select(self._frame(X, reset=True), self._outcomes(y), None, sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predictions(X)


class FewfitSelector(SelectorMixin, _Selecting):
    """Keeps the selected columns, by logistic regression if y has two values and else by linear."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        frame, y = self._frame(X, reset=True), self._outcomes(y)
        classes = np.unique(y)
        self._select(frame, y, classes if len(classes) == 2 else None, sample_weight)
        return self

    def transform(self, X: Any) -> Any:
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, self.get_support()]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
