"""How numbers, column names and the closing summary are written."""

import math
from typing import Any

from fewfit.errors import listing
from fewfit.study.summary import Evaluation
from fewfit.tabular import Table

_TITLES = {
    "cv": "CV", "aic": "AIC", "bic": "BIC", "cp": "Cp", "auc": "AUC", "rmse": "RMSE", "mae": "MAE",
    "r2": "R²", "adj": "adjusted", "f1": "F1", "ks": "KS", "bcr": "BCR", "tpr": "TPR", "tnr": "TNR",
    "tn": "TN", "fp": "FP", "fn": "FN", "tp": "TP", "se": "SE", "gvif": "GVIF", "dffits": "DFFITS",
    "brier": "Brier", "cook": "Cook", "hat": "leverage", "mcfadden": "McFadden R²",
    "nagelkerke": "Nagelkerke R²", "cox": "Cox-", "snell": "Snell R²", "gini": "Gini", "woe": "WoE",
}  # fmt: skip
NOTES_PRINTED = 40


def title(key: str) -> str:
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
    decimals = (
        0
        if size >= 1e5
        else 2
        if size >= 100
        else 3
        if size >= 10
        else 4
        if size >= 0.01 or not size
        else 6
    )
    return f"{value:,.{decimals}f}"


def rounded(value: float | None, digits: int = 3) -> str:
    """With this many significant digits, and never fewer than its whole part has."""
    if value is None or value != value:
        return "–"
    if value and not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}e}"
    return f"{value:z,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0}f}"


def percent(share: float | None) -> str:
    """Whole percentages, but two digits of a small share, and never 100% for less."""
    if share is None or share != share:
        return "–"
    rest = min(abs(share), 10 * abs(1 - share))
    return f"{share:.{min(max(-1 - math.floor(math.log10(rest)), 0), 3) if rest else 0}%}"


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
    return {
        key: [number(cell) for cell in column] if precise or key == "p" else aligned(column)
        for key, column in table.items()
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


def outcome(summary: Evaluation) -> str:
    return "the " * summary.kind.has_classes + str(summary.target)


def closing_summary(summary: Evaluation, comparison: Table) -> str:
    wanted = ("method", "variables", "verdict", "bic", summary.loss, summary.kind.merit)
    rows, notes = summary.rows, summary.notes
    lines = [
        f"Modelling {outcome(summary)}, with {rows.train:,} training and {rows.test:,} test rows.",
        *notes[:NOTES_PRINTED],
    ]
    if len(notes) > NOTES_PRINTED:
        lines.append(f"... and {len(notes) - NOTES_PRINTED:,} more notes in summary.json.")
    lines += [
        "",
        text_table({key: column for key, column in comparison.items() if key.endswith(wanted)}),
        "",
        *(f"Skipped {name}: {reason}" for name, reason in summary.skipped.items()),
        summary.recommendation.text,
        f"Variables: {listing(summary.chosen.terms, 40) or 'none'}",
    ]
    if rule := summary.cutoff:
        lines.append(f"Cutoff: {number(summary.chosen.cutoff)} ({rule.rule}, {rule.basis})")
    if final := summary.final:
        lines.append(
            f"Refitted on all {final.rows:,} rows, as models/final.json: {listing(final.terms, 40) or 'no variable'}"
        )
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in summary.warnings)]) + "\n"
