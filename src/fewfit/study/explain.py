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


def _changes(term: Term, figures: dict[str, np.ndarray]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each change in words, and its figures. `figures` are per unit of each of the term's columns."""

    def at(column: int, step: float = 1.0) -> dict[str, Any]:
        return {key: step * own[column] for key, own in figures.items()}

    if isinstance(term, Line):
        step = math.log(2) if term.log else _round_step(term)
        yield "doubles" if term.log else f"rises by {step:,.12g}", at(0, step)
        if term.marks_gaps:
            yield "is missing, not the median", at(1)
    elif isinstance(term, Levels):
        figures = {key: np.append(0, own) for key, own in figures.items()}
        origin, role = 0, "baseline"
        # Against a baseline of a few rows, every other level would show those rows' luck.
        if term.counts[0] < min(FEW_FOR_A_BASELINE, max(term.counts) / 4):
            origin, role = int(np.argmax(term.counts)), "commonest"
            figures = {"effect": figures["effect"] - figures["effect"][origin]}
        for place, level in enumerate(term.levels):
            change = f"is {level or 'missing'}"
            if place == origin:
                yield f"{change} (the {role})", dict.fromkeys(figures)
            else:
                yield change, at(place)
    elif isinstance(term, Interaction):
        for place, name in enumerate(term.expressions()):
            yield f"{name} rises by 1", at(place)


def _per_step(model: Model, coefficients: Table, order: list[str]) -> Table:
    sources = {"effect": "estimate", "low": "low", "high": "high"}
    known = {key: coefficients[own] for key, own in sources.items() if own in coefficients}
    starts = dict(zip(model.encoding.names, model.encoding.starts.tolist(), strict=False))
    ranks, rows = {name: place for place, name in enumerate(order)}, []
    # What a step in a paired variable does depends on its partner, so no one figure is true.
    paired = {name for term in model.encoding.terms if term.shaped for name in term.requires}
    alone = (term for term in model.encoding.terms if term.name not in paired)
    for term in sorted(alone, key=lambda term: ranks.get(term.name, len(ranks))):
        columns = slice(starts[term.name], starts[term.name] + len(term.centers))
        for change, figures in _changes(term, {key: own[columns] for key, own in known.items()}):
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
