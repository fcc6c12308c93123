"""Looking at each variable alone: possible leaks, and skew that a logarithm would mend."""

import numpy as np

from fewfit.data.dataset import Dataset, spread_rows
from fewfit.engine.metrics import Ranking
from fewfit.files import Table, table_of

ROWS_LOOKED_AT = 20_000
LEAK_AUC = 0.97
LEAK_R2 = 0.95
SKEWED = 0.75


def _strength(y: np.ndarray, values: np.ndarray, logistic: bool) -> float:
    if values.min() == values.max() or y.min() == y.max():
        return 0.0
    if logistic:
        return 0.5 + abs(Ranking.of(y, values).auc() - 0.5)
    return float(np.corrcoef(y, values)[0, 1] ** 2)


def _rises(y: np.ndarray, values: np.ndarray, logistic: bool) -> bool:
    return bool(Ranking.of(y, values).auc() > 0.5 if logistic else (y - y.mean()) @ values > 0)


def possible_leaks(train: Dataset) -> list[str]:
    """Warn of each variable whose values, or whose gaps, nearly give the target away."""
    sample = train.on_rows(spread_rows(len(train), ROWS_LOOKED_AT))
    logistic, warnings = train.target.logistic, []
    for name, values in zip(sample.schema.names, sample.values, strict=True):
        if name in sample.levels:
            codes = values.astype(int)
            # A row's own target would give it away, so it is judged by the others of its level.
            others = np.bincount(codes)[codes] - 1
            sums = np.bincount(codes, sample.y)[codes] - sample.y
            means = np.where(others > 0, sums / np.maximum(others, 1), sample.y.mean())
            # Leaving a row out also makes these means fall with its target, which is no leak.
            views = [means] if _rises(sample.y, means, logistic) else []
        elif (gaps := np.isnan(values)).any():
            views = [
                gaps.astype(float),
                np.where(gaps, 0 if gaps.all() else np.nanmedian(values), values),
            ]
        else:
            views = [values]
        strength = max((_strength(sample.y, view, logistic) for view in views), default=0)
        if strength >= (LEAK_AUC if logistic else LEAK_R2):
            warnings.append(
                f"Possible leak: '{name}' alone nearly gives the target away "
                f"({'AUC' if logistic else 'R²'} {strength:.3f}). Exclude it unless it is known in advance."
            )
    return warnings


def shapes(train: Dataset) -> Table:
    """Box-plot figures of each numeric variable, with the skewed ones first."""
    sample, rows = train.on_rows(spread_rows(len(train), ROWS_LOOKED_AT)), []
    for name, values in zip(sample.schema.names, sample.values, strict=True):
        present = np.sort(values[~np.isnan(values)])
        if name in sample.levels or np.count_nonzero(np.diff(present)) < 9:
            continue
        low, q1, median, q3, high = np.quantile(present, [0, 0.25, 0.5, 0.75, 1])
        inside = present[np.abs(present - (q1 + q3) / 2) <= 2 * (q3 - q1)]
        skewness = float((((present - present.mean()) / present.std()) ** 3).mean())
        rows.append({
            "variable": name, "min": low, "low_whisker": inside[0], "q1": q1, "median": median, "q3": q3,
            "high_whisker": inside[-1], "max": high, "skewness": skewness,
            "try_log": bool(skewness > SKEWED and low > 0 and name not in sample.schema.logged),
        })  # fmt: skip
    return table_of(sorted(rows, key=lambda row: not row["try_log"]))
