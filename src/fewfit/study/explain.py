"""What a model says, as tables: its variables by importance, their bands, and effects per round step."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fewfit.assess.bands import bands
from fewfit.data.dataset import Dataset, spread_rows
from fewfit.design.terms import Levels, Line, Term
from fewfit.design.terms.interaction import Interaction
from fewfit.engine.weighting import variance_of
from fewfit.model.fitted import Model
from fewfit.model.reasons import shares_by_block
from fewfit.tabular import Table, stacked, table_of

CELLS_FOR_IMPORTANCE = 2_000_000
VARIABLES_BANDED = 40
FEW_FOR_A_BASELINE = 20


def _importance(model: Model, train: Dataset) -> dict[str, float]:
    """The deviation of each variable's share of the linear predictor. Largest first."""
    sample = train.on_rows(
        spread_rows(len(train), max(500, CELLS_FOR_IMPORTANCE // len(train.values)))
    )
    shares = np.hstack([own for _, own in shares_by_block(model, sample)])
    spreads = [math.sqrt(variance_of(own, sample.population)) for own in shares]
    return dict(sorted(zip(model.variables, spreads, strict=True), key=lambda pair: -pair[1]))


def _round_step(line: Line) -> float:
    """1, 2 or 5 times a power of ten, near the deviation. Whole numbers move by at least 1."""
    spread = min(line.scales[0], (line.bulk[1] - line.bulk[0]) / 3 if line.bulk else math.inf)
    power = 10.0 ** math.floor(math.log10(spread))
    step = max(each * power for each in (1, 2, 5) if each == 1 or each * power <= spread)
    whole = all(float(each).is_integer() for each in (line.low, line.high, line.fill))
    return max(step, 1.0) if whole else step


def _changes(term: Term) -> Iterator[tuple[str, int | None, float]]:
    """A change in words, the term's column that it moves (None for the baseline), and by how much."""
    if isinstance(term, Line):
        step = math.log(2) if term.log else _round_step(term)
        yield "doubles" if term.log else f"rises by {step:,.12g}", 0, step
        yield from [("is missing, not the median", 1, 1.0)] * term.marks_gaps
    elif isinstance(term, Levels):
        for place, level in enumerate(term.levels):
            yield (
                f"is {level or 'missing'}" + " (the baseline)" * (not place),
                place - 1 if place else None,
                1.0,
            )
    elif isinstance(term, Interaction):
        for place, name in enumerate(term.expressions()):
            yield f"{name} rises by 1", place, 1.0


def _beside_the_commonest(term: Levels, estimates: np.ndarray) -> list[dict[str, Any]]:
    """Against a baseline of a few rows, every other level would show those rows' luck."""
    effects, usual = np.append(0, estimates[: len(term.centers)]), int(np.argmax(term.counts))
    return [
        {
            "variable": term.name,
            "change": f"is {level or 'missing'}" + " (the commonest)" * (place == usual),
            "effect": None if place == usual else effects[place] - effects[usual],
        }
        for place, level in enumerate(term.levels)
    ]  # fmt: skip


def _per_step(model: Model, coefficients: Table, order: list[str]) -> Table:
    rows: list[dict[str, Any]] = []
    starts = dict(zip(model.encoding.names, model.encoding.starts.tolist(), strict=False))
    ranks = {name: place for place, name in enumerate(order)}
    for term in sorted(model.encoding.terms, key=lambda term: ranks.get(term.name, len(ranks))):
        if isinstance(term, Levels) and term.counts[0] < min(
            FEW_FOR_A_BASELINE, max(term.counts) / 4
        ):
            rows += _beside_the_commonest(term, coefficients["estimate"][starts[term.name] :])
            continue
        for change, column, step in _changes(term):
            figures = {
                key: None
                if column is None
                else step * coefficients[source][starts[term.name] + column]
                for key, source in (("effect", "estimate"), ("low", "low"), ("high", "high"))
                if source in coefficients
            }
            rows.append({"variable": term.name, "change": change, **figures})
    return table_of(rows)


def explain(
    model: Model, train: Dataset, predictions: np.ndarray, coefficients: Table
) -> dict[str, Table]:
    tables, order = {}, model.variables
    if order and model.projection is None:
        importance = _importance(model, train)
        order, total = list(importance), sum(importance.values()) or 1
        tables["importance"] = {
            "variable": order,
            "share": [each / total for each in importance.values()],
        }
        tables["changes"] = _per_step(model, coefficients, order)
    tables["bands"] = stacked(
        "variable", {name: bands(train, name, predictions) for name in order[:VARIABLES_BANDED]}
    )
    return {name: table for name, table in tables.items() if table}
