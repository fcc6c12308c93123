"""A few variables, a shape for each, and a few pairs, chosen by marginal likelihood."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from fewfit.design.encoding import Encoding
from fewfit.design.matrix import Design
from fewfit.design.terms import Curve, Levels, Line, Pair, Term
from fewfit.design.terms.sides import Side, sides_among
from fewfit.engine.additive.axes import Axis, LevelAxis, NumberAxis
from fewfit.engine.additive.prices import Limits
from fewfit.engine.additive.shapes import Shape
from fewfit.engine.additive.whole_fit import fit_additive
from fewfit.engine.interpolation import slots_of
from fewfit.engine.weighting import variance_of, weights_at
from fewfit.methods._effects import Effect, effect_tables
from fewfit.methods._options import LimitOptions
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice


class Options(LimitOptions):
    keeps_monotone = True

    max_pairs: int = Field(12, ge=0, le=100)
    """The most pairs. With 0, every variable acts alone."""


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    dataset, y, mass = design.dataset, design.problem.y, design.problem.mass
    population = weights_at(dataset.population, design.rows)
    sides = sides_among(design.encoding.terms)
    forced = frozenset(j for j, side in enumerate(sides) if side.name in dataset.forced)
    values = np.empty((len(sides), len(y)))
    for own, side in zip(values, sides, strict=True):
        own[:] = side.reader(dataset)(dataset.values)[design.rows]
        if isinstance(side, Line) and side.bulk:  # a wild cell counts as the nearest usual one
            own.clip(*side.bulk, out=own)

    def axis_of(j: int, own: np.ndarray, target: np.ndarray) -> Axis:
        side = sides[j]
        if isinstance(side, Levels):
            return LevelAxis(own, len(side.levels), target)
        return NumberAxis(own, side.fill, side.marks_gaps)

    monotone = dataset.schema.monotone
    signs = {j: monotone[side.name] for j, side in enumerate(sides) if side.name in monotone}
    limits = Limits(forced, options.max_variables, options.max_pairs)
    fit = fit_additive(values, y, mass, dataset.family, axis_of, limits, signs, rng)

    terms, coefficients, effects, intercept = [], [np.empty(0)], [], fit.intercept + dataset.shift
    for shape in fit.shapes:
        own_sides = [sides[j] for j in shape.axes]
        if len(own_sides) == 1 and isinstance(side := own_sides[0], Line) and not shape.gap:
            own_sides = [replace(side, centers=side.centers[:1], scales=side.scales[:1])]
        knots = [None if each is None else each.tolist() for each in shape.knots]
        surface = (Curve if len(own_sides) == 1 else Pair).of(
            own_sides, knots, shape.effects.tolist(), 0, 1
        )
        slots = [slots_of(values[j], each) for j, each in zip(shape.axes, shape.knots, strict=True)]
        on_rows = surface.at(slots)
        mean, spread = float(on_rows.mean()), variance_of(on_rows, population) ** 0.5
        if shape.curved or len(own_sides) == 2:
            term: Term = replace(surface, centers=[mean], scales=[spread or 1.0])
            weights = np.ones(1)
        else:
            term, weights, mean = _plain(own_sides[0], shape)
        terms.append(term)
        coefficients.append(weights * term.scales)
        effects.append(Effect(term, own_sides, shape, slots, spread))
        intercept += mean
    encoding = Encoding(terms)
    model = Model(
        "", dataset.target, dataset.schema.only(encoding.variables), encoding, encoding.column_names,
        intercept, np.concatenate(coefficients), "penalised", degrees=fit.degrees,
    )  # fmt: skip
    deviance = dataset.family.deviance(
        y, model.linear_predictor(dataset, design.rows) - dataset.shift, mass
    )
    details = {
        "curves": sum(isinstance(term, Curve) for term in terms),
        "pairs": [term.name for term in terms if isinstance(term, Pair)],
        "degrees_of_freedom": fit.degrees,
        "rounds": fit.rounds,
    }
    sampled = (
        f"Shapes were sought on {fit.rows_searched:,} of {len(y):,} rows, and then fitted on all."
    )
    return Selection(
        model,
        "aic",
        float(dataset.family.misfit(deviance, design.problem.total) + 2 * fit.degrees),
        details,
        effect_tables(effects),
        [Notice(Code.PARTIAL_SEARCH, sampled)] * (fit.rows_searched < len(y)),
    )


def _plain(side: Side, shape: Shape) -> tuple[Term, np.ndarray, float]:
    """The line or levels with these effects, its weights in original units, and its value at its centre."""
    effects, (knots,) = shape.effects, shape.knots
    if isinstance(side, Levels) or knots is None:
        weights = effects[1:-1] - effects[0]
        return side, weights, float(effects[0] + weights @ side.centers)
    low, high = knots.tolist()
    slope, line = (
        (effects[1] - effects[0]) / (high - low),
        replace(side, low=low, high=high, flat=True),
    )
    weights = np.array([slope, effects[2] - np.interp(side.fill, knots, effects[:2])])[
        : len(side.centers)
    ]
    return line, weights, float(effects[0] - slope * low + weights @ line.centers)
