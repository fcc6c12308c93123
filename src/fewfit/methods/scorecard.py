"""A scorecard: a few variables in a few bins, each with whole points. The rounded card is the model."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from fewfit.design.encoding import Encoding
from fewfit.design.matrix import Design
from fewfit.design.terms import Levels, Line, Steps
from fewfit.design.terms.sides import Side, sides_among
from fewfit.design.terms.steps import bin_of
from fewfit.engine.additive.axes import Axis, LevelAxis
from fewfit.engine.additive.binning import BinnedAxis, BinRules, round_edges
from fewfit.engine.additive.cards import fit_card, grouped
from fewfit.engine.additive.prices import Limits
from fewfit.engine.additive.whole_fit import searched_rows
from fewfit.engine.families import LOGISTIC
from fewfit.engine.problem import Problem
from fewfit.engine.small_fits import plain_newton
from fewfit.engine.weighting import mean_of, weighted
from fewfit.errors import NotApplicableError
from fewfit.methods._card_tables import card_tables
from fewfit.methods._options import LimitOptions
from fewfit.model.card import Card
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice

FEWEST_ROWS = 10


class Options(LimitOptions):
    keeps_monotone = True

    max_bins: int = Field(6, ge=2, le=20)
    """The most bins for a variable, besides one for its gaps."""
    min_bin_share: float = Field(0.02, ge=0, le=0.5)
    """The least share of the training rows in a bin. It also needs 10 rows."""
    max_turns: int = Field(1, ge=0, le=5)
    """How often a variable's points may turn from rising to falling, or back."""
    base_score: int = Field(600, ge=-(10**6), le=10**6)
    """The points of a row with the base odds."""
    base_odds: float = Field(50.0, ge=1e-6, le=1e6)
    """Those odds, to 1, on the class that points favour."""
    points_to_double: float = Field(20.0, ge=1, le=10**5)
    """The points that double the odds."""
    favours: Literal["commoner", "positive", "negative"] = "commoner"
    """The class that more points make likelier: commoner, positive or negative."""

    def check(self, problem: Problem) -> None:
        if problem.family is not LOGISTIC:
            raise NotApplicableError("A scorecard needs a target with two classes. Use additive.")
        super().check(problem)


class _Variable:
    """One variable's fine bins, or its levels, on the training rows."""

    def __init__(self, side: Side, design: Design) -> None:
        if isinstance(side, Line) and side.log:  # bins are in the variable's own units
            fill, low, high = np.exp([side.fill, side.low, side.high]).tolist()
            side = replace(side, fill=fill, low=low, high=high, log=False)
        values = side.reader(design.dataset)(design.dataset.values)[design.rows]
        self.side, self.edges = (
            side,
            round_edges(values).tolist() if isinstance(side, Line) else None,
        )
        self.codes = bin_of(values, self.edges)
        slots = len(side.levels) + 1 if isinstance(side, Levels) else len(self.edges or ()) + 2
        self.rows = np.bincount(self.codes, minlength=slots)

    def axis(self, rows: np.ndarray, y: np.ndarray, sign: int, rules: BinRules) -> Axis | None:
        """None if no second bin would have enough rows."""
        if isinstance(self.side, Line):
            fill = int(bin_of(np.array([self.side.fill]), self.edges)[0])
            return BinnedAxis(
                self.codes[rows].astype(np.intp), self.rows, fill, self.side.marks_gaps, sign
            )
        axis = LevelAxis(self.codes[rows], len(self.side.levels), y[rows])
        enough = FEWEST_ROWS if "" in self.side.levels else rules.fewest_rows
        return axis if axis.offers and self.rows.sum() - self.rows.max() >= enough else None

    def group(self, effects: np.ndarray, information: np.ndarray, rules: BinRules) -> np.ndarray:
        """A category's gaps keep a bin of their own."""
        if isinstance(self.side, Levels):
            named = np.flatnonzero([*self.side.levels, ""])
            weight = np.bincount(self.codes, information, len(effects))
            effects[named] = grouped(effects[named], weight[named], self.rows[named], rules)
        return effects

    def term(self, points: np.ndarray) -> Steps:
        """Neighbouring bins with equal points become one."""
        shares = self.rows / self.rows.sum()
        center = float(shares @ points)
        scale, edges = math.sqrt(shares @ (points - center) ** 2) or 1.0, self.edges
        if edges is not None:
            steps = np.diff(points[:-1]).nonzero()[0]
            edges, points = [edges[step] for step in steps], points[[0, *steps + 1, -1]]
        return Steps(self.side.name, [center], [scale], self.side, edges, points.tolist())


def _card(design: Design, options: Options) -> Card:
    dataset = design.dataset
    commoner = "positive" if mean_of(dataset.y, dataset.population) > 0.5 + 1e-9 else "negative"
    favoured = commoner if options.favours == "commoner" else options.favours
    return Card(
        options.base_score, options.base_odds, options.points_to_double, favoured == "positive"
    )


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    dataset, y, mass = design.dataset, design.problem.y, design.problem.mass
    rules = BinRules(
        options.max_bins, max(FEWEST_ROWS, options.min_bin_share * len(y)), options.max_turns
    )
    variables = [_Variable(side, design) for side in sides_among(design.encoding.terms)]
    rows, signs = searched_rows(y, len(variables), LOGISTIC, rng), dataset.schema.monotone
    axes = {
        j: axis
        for j, own in enumerate(variables)
        if (axis := own.axis(rows, y, signs.get(own.side.name, 0), rules))
    }
    forced = frozenset(j for j, own in enumerate(variables) if own.side.name in dataset.forced)
    limits = Limits(forced, options.max_variables, 0)
    fit = fit_card([own.codes for own in variables], y, mass, axes, rows, limits, rules)

    def with_intercept(effects: dict[int, np.ndarray]) -> tuple[float, np.ndarray]:
        sums = sum((own[variables[j].codes] for j, own in effects.items()), np.zeros(len(y)))
        start = np.array([LOGISTIC.link(mean_of(y, mass)) - sums.mean()])
        (intercept,) = plain_newton(np.ones((1, len(y))), y, mass, LOGISTIC, start, sums)
        return intercept, intercept + sums

    card, points = _card(design, options), {}
    information = weighted(LOGISTIC.weights(with_intercept(fit.effects)[1]), mass)
    for j in sorted(forced.union(fit.effects)):
        effects = fit.effects.get(j, np.zeros(len(variables[j].rows)))
        exact = variables[j].group(effects, information, rules) / card.slope
        own = np.rint(exact - exact.min()).astype(int)
        if j in forced or np.ptp(own[variables[j].rows > 0]):
            points[j] = own
    intercept, eta = with_intercept({j: own * card.slope for j, own in points.items()})
    base = int(card.points(intercept + dataset.shift))
    eta += card.log_odds(base) - dataset.shift - intercept

    terms = [variables[j].term(own) for j, own in points.items()]
    encoding = Encoding([*terms])
    model = Model(
        "", dataset.target, dataset.schema.only(encoding.variables), encoding, encoding.column_names,
        float(card.log_odds(base + encoding.units.centers.sum())), card.slope * encoding.units.scales,
        "penalised", degrees=fit.degrees, card=card,
    )  # fmt: skip
    details = {
        "base_points": base,
        "points_favour": dataset.target.positive
        if card.favours_positive
        else dataset.target.negative,
        "degrees_of_freedom": fit.degrees,
        "rounds": fit.rounds,
    }
    tables = card_tables(terms, design, card)
    flat = [
        Notice(
            Code.DIRECTION if term.name in signs else Code.RARE_LEVEL,
            f"The forced variable '{term.name}' gets no points: no bin with enough rows "
            f"differs in a way that is allowed.",
            term.name,
        )
        for term in terms
        if not any(term.points)
    ]
    return Selection(
        model, "aic", LOGISTIC.deviance(y, eta, mass) + 2 * fit.degrees, details, tables, flat
    )
