"""Each kind of term as SQL: its effect on the linear predictor, and its reasons to flag a row."""

from collections.abc import Iterator, Sequence
from functools import singledispatch

import numpy as np
from sqlglot import exp

from fewfit.design.terms import Levels, Line, Steps, Term
from fewfit.design.terms.interaction import Interaction
from fewfit.design.terms.levels import RARE
from fewfit.design.terms.sides import Side
from fewfit.design.terms.spline import Spline
from fewfit.design.terms.surface import Surface
from fewfit.errors import FewfitError
from fewfit.model.sql_parts import (
    Inputs,
    Sql,
    at_least,
    at_most,
    case,
    chained,
    is_null,
    minus,
    number,
    product,
    total,
)
from fewfit.notices import Notice

# A line whose effect at its centre is larger than this is written from there, or it would lose digits.
LARGEST_OFFSET = 1e4


@singledispatch
def effect(term: Term, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    """With `weights` on its columns in their own units: an expression, and a constant to add to it."""
    raise FewfitError(f"A term of the kind '{term.kind}' cannot be written as SQL.")


@effect.register
def _line(term: Line, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    value = inputs.filled(term)
    if term.flat:
        value = at_most(at_least(value, term.low), term.high)
    origin = term.centers[0] * (abs(weights[0] * term.centers[0]) > LARGEST_OFFSET)
    parts = [(weights[0], minus(value, origin))]
    if term.marks_gaps:
        parts.append((1, case([(is_null(inputs.value(term)), number(weights[1]))], number(0))))
    return total(parts), weights[0] * (origin - term.centers[0]) - weights[1:] @ term.centers[1:]


@effect.register
def _levels(term: Levels, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    return _by_level(
        term, [*map(number, weights @ term.indicators)], inputs
    ), -weights @ term.centers


@effect.register
def _spline(term: Spline, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    count, (*inner, before, last) = len(term.line.centers), term.knots
    line, constant = _line(term.line, weights[:count], inputs)
    bends, knots = weights[count:] / (last - term.knots[0]) ** 2, np.array(inner)
    cubes = [*zip(bends, inner, strict=True), (-bends @ (last - knots) / (last - before), before)]
    parts = [
        (
            factor,
            exp.Pow(
                this=at_least(minus(at_most(inputs.filled(term.line), last), knot), 0),
                expression=number(3),
            ),
        )
        for factor, knot in cubes
    ]
    tail = (
        3 * bends @ ((last - knots) * (before - knots)),
        at_least(minus(inputs.filled(term.line), last), 0),
    )
    return total([(1, line), *parts, tail]), constant - weights[count:] @ term.centers[count:]


@effect.register
def _interaction(term: Interaction, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    first, second = (
        side.indicators if isinstance(side, Levels) else np.ones((1, 1)) for side in term.sides
    )
    i, j = np.transpose(term.cells)

    def across(side: Side, values: list[Sql]) -> Sql:
        if isinstance(side, Levels):
            return _by_level(side, values, inputs)
        return product(values[0], minus(inputs.filled(side), side.centers[0]))

    rows = [across(term.sides[1], [*map(number, row)]) for row in first[i].T * weights @ second[j]]
    return across(term.sides[0], rows), -weights @ term.centers


@effect.register
def _surface(term: Surface, weights: np.ndarray, inputs: Inputs) -> tuple[Sql, float]:
    table, axes = term.table * weights[0], list(zip(term.sides, term.knots, strict=True))
    if isinstance(term.sides[-1], Levels):
        table, axes = table.T, axes[::-1]
    (side, knots), constant = axes[0], -weights[0] * term.centers[0]
    if len(axes) == 1:
        return _along(side, knots, table, inputs), constant
    if isinstance(side, Levels):
        return _by_level(side, [_along(*axes[1], row, inputs) for row in table], inputs), constant
    # A pair of numbers is a sum of a few products of curves, which is far shorter than its cells.
    left, sizes, right = np.linalg.svd(table, full_matrices=False)
    products = [
        product(
            _along(side, knots, left[:, rank] * size, inputs), _along(*axes[1], right[rank], inputs)
        )
        for rank, size in enumerate(sizes)
        if size > 1e-13 * sizes[0]
    ]
    return chained(exp.Add, products or [number(0)]), constant


def points(term: Steps, inputs: Inputs) -> Sql:
    values = [*map(number, term.points)]
    if isinstance(term.source, Levels):
        return _by_level(term.source, values, inputs)
    below = [inputs.value(term.source) < number(edge) for edge in term.edges or ()]
    return case(
        [(is_null(inputs.value(term.source)), values[-1]), *zip(below, values, strict=False)],
        values[-2],
    )


def _by_level(side: Levels, values: list[Sql], inputs: Inputs) -> Sql:
    """`values` has one for each level, and then one for an unseen level."""
    places: dict[Sql, list[int]] = {}
    for place, value in enumerate(values[:-1]):
        places.setdefault(value, []).append(place)
    return case([(inputs.among(side, own), value) for value, own in places.items()], values[-1])


def _along(side: Side, knots: Sequence[float] | None, effects: np.ndarray, inputs: Inputs) -> Sql:
    """Straight between the knots, and flat beyond them."""
    if isinstance(side, Levels) or knots is None:
        assert isinstance(side, Levels)
        return _by_level(side, [*map(number, effects)], inputs)
    slopes = np.diff(effects[:-1]) / np.diff(knots)
    branches = [
        (is_null(inputs.value(side)), number(effects[-1])),
        (inputs.value(side) <= number(knots[0]), number(effects[0])),
    ]
    branches += [
        (
            inputs.value(side) <= number(high),
            total([(start, None), (slope, minus(inputs.value(side), low))]),
        )
        for low, high, start, slope in zip(knots, knots[1:], effects, slopes, strict=False)
    ]
    return case(branches, number(effects[-2]))


def doubts(term: Term, inputs: Inputs) -> Iterator[tuple[Notice, Sql]]:
    """As `Term.doubts` has them, less those that no row can raise."""
    side = term.side
    if isinstance(side, Line):
        no_logarithm, gap, far_out = side.reasons
        if side.log:
            yield no_logarithm, inputs.raw(side) <= number(0)
        low, high = map(number, side.usual_range)
        yield gap, is_null(inputs.raw(side))
        yield far_out, exp.or_(inputs.value(side) < low, inputs.value(side) > high)
    elif isinstance(side, Levels):
        yield side.reasons[0], exp.not_(inputs.among(side, range(len(side.levels))))
        if rare := [place for place, count in enumerate(side.counts) if count < RARE]:
            yield side.reasons[1], inputs.among(side, rare)
    elif isinstance(term, Interaction) and term.empty:
        first, second = (each for each in term.sides if isinstance(each, Levels))
        partners: dict[int, list[int]] = {}
        for i, j in term.empty:
            partners.setdefault(i, []).append(j)
        cells = [
            exp.and_(inputs.among(first, [i]), inputs.among(second, own))
            for i, own in partners.items()
        ]
        yield term.reason, chained(exp.Or, [*cells])
