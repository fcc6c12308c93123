"""How numbers, column names and plain-text tables are written."""

from typing import Any

from fewfit.data.dataset import Target
from fewfit.figures import ratio_text
from fewfit.study.summary import Evaluation
from fewfit.tabular import Table

_TITLES = {
    "cv": "CV", "aic": "AIC", "bic": "BIC", "cp": "Cp", "auc": "AUC", "rmse": "RMSE", "mae": "MAE",
    "r2": "R²", "adj": "adjusted", "f1": "F1", "ks": "KS", "bcr": "BCR", "tpr": "TPR", "tnr": "TNR",
    "tn": "TN", "fp": "FP", "fn": "FN", "tp": "TP", "se": "SE", "gvif": "GVIF", "dffits": "DFFITS",
    "brier": "Brier", "cook": "Cook", "hat": "leverage", "mcfadden": "McFadden R²",
    "nagelkerke": "Nagelkerke R²", "cox": "Cox-", "snell": "Snell R²", "gini": "Gini", "woe": "WoE",
}  # fmt: skip
# The decimals of a number of at least each size.
_DECIMALS = ((1e5, 0), (100, 2), (10, 3), (0.01, 4), (0, 6))


def title(key: str) -> str:
    if "." in key:  # a setting
        return key
    return " ".join(_TITLES.get(word, word) for word in key.split("_")).replace("- ", "-")


def number(value: Any) -> str:
    """A cell as text, with four significant digits or four decimals."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if not isinstance(value, float):
        return str(value)
    size = abs(value)
    if size and not 1e-4 <= size < 1e12:
        return f"{value:.2e}"
    decimals = next(count for least, count in _DECIMALS if size >= least) if size else 4
    return f"{value:,.{decimals}f}"


def aligned(column: list[Any]) -> list[str]:
    """A column's cells with one number of decimals, set by its largest value."""
    largest = max((abs(cell) for cell in column if isinstance(cell, float)), default=0.0)
    if not 1e-3 <= largest < 1e12:
        return [number(cell) for cell in column]
    decimals = min(4, len(number(largest).partition(".")[2]))
    return [
        f"{cell:z,.{decimals}f}" if isinstance(cell, float) else number(cell) for cell in column
    ]


def cells(table: Table, precise: bool = False) -> Table:
    """The table as text. P-values, and every cell if `precise`, keep their own significant digits."""
    texts = {
        key: [number(cell) for cell in column] if precise or key == "p" else aligned(column)
        for key, column in table.items()
    }
    return texts | {
        key: [ratio_text(cell) for cell in table[key]] for key in table if key.startswith("odds_")
    }


def text_table(table: Table) -> str:
    lines = [
        [title(key) for key in table],
        *zip(*cells(table).values(), strict=True),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    words = [isinstance(column[0], str) for column in table.values()]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if left else cell.rjust(width)
            for cell, width, left in zip(line, widths, words, strict=True)
        ).rstrip()
        for line in lines
    )


def predictor_unit(target: Target) -> str:
    if target.positive is not None:
        return "log-odds"
    return f"log({target.name})" if target.log else target.name


def outcome(summary: Evaluation) -> str:
    return "the " * summary.kind.has_classes + str(summary.target)
