"""An additive model's terms as tables, in the variables' own units."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from fewfit.design.terms import Levels, Term
from fewfit.design.terms.sides import Side
from fewfit.engine.additive.shapes import Shape
from fewfit.engine.interpolation import Slots
from fewfit.labels import distinct_names
from fewfit.tabular import Table, table_of

GAP = "missing"
STRETCHES = 20


@dataclass(frozen=True, eq=False)
class Effect:
    """`slots` places the training rows, and `importance` is the effect's deviation over them."""

    term: Term
    sides: list[Side]
    shape: Shape
    slots: list[Slots]
    importance: float

    def points(self, index: int) -> dict[int, Any]:
        """One side's slots that training knows, with their values."""
        side, knots = self.sides[index], self.shape.knots[index]
        if isinstance(side, Levels) or knots is None:
            return dict(
                enumerate(distinct_names([level or GAP for level in getattr(side, "levels", ())]))
            )
        values = dict(enumerate((np.exp(knots) if side.log else knots).tolist()))
        return values | ({len(knots): GAP} if (self.slots[index][0] == len(knots)).any() else {})


def effect_tables(effects: list[Effect]) -> dict[str, Table]:
    """Only tables that have rows. Terms come most important first."""
    effects = sorted(effects, key=lambda effect: -effect.importance)
    total = sum(effect.importance for effect in effects) or 1
    rows: dict[str, list[dict[str, Any]]] = {
        "terms": [],
        "effects": [],
        "distributions": [],
        "pairs": [],
    }
    for effect in effects:
        name, shape = effect.term.name, effect.shape
        rows["terms"].append({
            "term": name, "shape": effect.term.kind, "importance": effect.importance,
            "share": effect.importance / total, "degrees_of_freedom": shape.degrees,
        })  # fmt: skip
        if len(effect.sides) == 2:
            rows["pairs"] += [
                {
                    "pair": name, "first": effect.sides[0].name,
                    "first_value": first, "second": effect.sides[1].name,
                    "second_value": second, "effect": shape.effects[i, j],
                }
                for (i, first), (j, second) in product(effect.points(0).items(), effect.points(1).items())
            ]  # fmt: skip
            continue
        for slot, value in effect.points(0).items():
            middle, margin = shape.effects[slot], 1.96 * shape.errors[slot]
            rows["effects"].append({
                "variable": name, "value": value, "effect": middle,
                "low": middle - margin, "high": middle + margin,
            })  # fmt: skip
        rows["distributions"] += [{"variable": name, **each} for each in _distribution(effect)]
    return {key: table_of(own) for key, own in rows.items() if own}


def _distribution(effect: Effect) -> list[dict[str, Any]]:
    """The training rows at each level, or in twenty equal stretches and any long tail."""
    (lower, _, weight), (knots,), points = effect.slots[0], effect.shape.knots, effect.points(0)
    counts = np.bincount(lower, minlength=len(effect.shape.effects))
    found = [
        {"from": at, "to": at, "rows": counts[slot]}
        for slot, at in points.items()
        if isinstance(at, str)
    ]
    if knots is None:
        return found
    values = np.interp((lower + weight)[lower < len(knots)], np.arange(len(knots)), knots)
    ends, inner = np.array([values.min(), values.max()]), np.quantile(values, [0.01, 0.99])
    bulk = np.where((np.abs(ends - inner) > np.ptp(inner)) & (np.ptp(inner) > 0), inner, ends)
    counts, edges = np.histogram(
        values, np.union1d(ends, np.linspace(bulk[0], bulk[1], STRETCHES + 1))
    )
    edges = np.exp(edges) if getattr(effect.sides[0], "log", False) else edges
    return [
        {"from": a, "to": b, "rows": n} for a, b, n in zip(edges, edges[1:], counts, strict=False)
    ] + found
