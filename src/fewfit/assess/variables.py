"""Looking at each variable alone: possible leaks, and skew that a logarithm would mend."""

from collections.abc import Iterator

import numpy as np

from fewfit.data.dataset import Dataset, spread_rows
from fewfit.notices import Code, Notice
from fewfit.tabular import Table, table_of

ROWS_LOOKED_AT = 20_000
# For each family's merit, its name and the level at which one variable alone is suspect.
LEAKS = {"auc": ("AUC", 0.97), "r2": ("R²", 0.95)}
SKEWED = 0.75


def _association(sample: Dataset, values: np.ndarray) -> tuple[float, bool]:
    if values.min() == values.max() or sample.y.min() == sample.y.max():
        return 0.0, False
    return sample.family.association(sample.y, values)


def _variables(sample: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    return zip(sample.schema.names, sample.as_modelled(sample.schema.names), strict=True)


def possible_leaks(train: Dataset) -> list[Notice]:
    """Warn of each variable whose values, or whose gaps, nearly give the target away."""
    sample = train.on_rows(spread_rows(len(train), ROWS_LOOKED_AT))
    (merit, suspect), warnings = LEAKS[train.family.merit], []
    for name, values in _variables(sample):
        if name in sample.levels:
            codes = values.astype(int)
            # A row's own target would give it away, so it is judged by the others of its level.
            others = np.bincount(codes)[codes] - 1
            sums = np.bincount(codes, sample.y)[codes] - sample.y
            means = np.where(others > 0, sums / np.maximum(others, 1), sample.y.mean())
            # Leaving a row out also makes these means fall with its target, which is no leak.
            views = [means] if _association(sample, means)[1] else []
        elif (gaps := np.isnan(values)).any():
            views = [
                gaps.astype(float),
                np.where(gaps, 0 if gaps.all() else np.nanmedian(values), values),
            ]
        else:
            views = [values]
        strength = max((_association(sample, view)[0] for view in views), default=0)
        if strength >= suspect:
            text = (
                f"Possible leak: '{name}' alone nearly gives the target away ({merit} {strength:.3f}). "
                "Exclude it unless it is known in advance."
            )
            warnings.append(Notice(Code.LEAK, text, name))
    return warnings


def shapes(train: Dataset) -> Table:
    """Box-plot figures of each numeric variable, with the skewed ones first."""
    sample, rows = train.on_rows(spread_rows(len(train), ROWS_LOOKED_AT)), []
    for name, values in _variables(sample):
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
