"""Figures in words, rounded for a reader."""

import math


def rounded(value: float | None, digits: int = 3) -> str:
    """With this many significant digits, and never fewer than its whole part has."""
    if value is None or value != value:
        return "–"
    if value and not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}e}"
    return f"{value:z,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0) if value else 0}f}"


def about(value: float | None, digits: int = 3) -> str:
    """An error or an effect, whose later whole digits are noise too."""
    return rounded(value and float(f"{value:.{digits}g}"), digits)


def percent(share: float | None) -> str:
    """Whole percentages, but two digits of a small share, and never 100% for less."""
    if share is None or share != share:
        return "–"
    rest = min(abs(share), 10 * abs(1 - share))
    return f"{share:.{min(max(-1 - math.floor(math.log10(rest)), 0), 3) if rest else 0}%}"


def ratio_text(ratio: float | None) -> str:
    """With two digits of its distance from 1, however small that is."""
    if ratio is None or not 0 < abs(ratio - 1) < 0.1:
        return rounded(ratio)
    return f"{ratio:.{min(1 - math.floor(math.log10(abs(ratio - 1))), 14)}f}"
