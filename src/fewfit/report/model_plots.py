"""A model's terms, drawn from the model alone."""

import numpy as np

from fewfit.design.terms import Term
from fewfit.design.terms.spline import Spline
from fewfit.errors import FewfitError
from fewfit.model.fitted import Model
from fewfit.model.grids import effect_grid
from fewfit.report.charts import BLUE, GUIDE, Chart, Sheet, chart, sheet_of, short
from fewfit.report.effect_plots import CELLS_DRAWN, LEVELS_DRAWN, TERMS_DRAWN, heat_map
from fewfit.report.text import predictor_unit

POINTS = 400


def term_chart(model: Model, term: Term) -> Chart:
    label = (
        "Points beside the average"
        if model.card
        else f"Effect on {short(predictor_unit(model.target), 24).strip()}"
    )
    grid = effect_grid(model, term, POINTS if len(term.variables) == 1 else CELLS_DRAWN)
    effects = grid.effects / model.card.slope if model.card else grid.effects
    if effects.ndim == 2:
        axes = heat_map(effects, [own.tolist() for own in grid.values], term.variables, label)
    elif (values := grid.values[0]).dtype == object:
        shown = np.argsort(-np.abs(effects), kind="stable")[: LEVELS_DRAWN - 10]
        shown = shown[effects[shown].argsort(kind="stable")]
        axes = chart(f"{label}: {short(term.name, 18).strip()}", "", left=0.3)
        axes.plot(effects[shown], np.arange(len(shown)), "o", color=BLUE, markersize=4)
        axes.set_yticks(
            np.arange(len(shown)), [short(values[place] or "missing", 18) for place in shown]
        )
        axes.axvline(0, **GUIDE)
    else:
        axes = chart(short(term.name, 40), label)
        axes.plot(values, effects, color=BLUE)
        axes.axhline(0, **GUIDE)
    return Chart(axes, f"{term.name}, with the other variables held fixed.")


def spline_charts(model: Model) -> list[Chart]:
    return [term_chart(model, term) for term in model.encoding.terms if isinstance(term, Spline)]


def plot_model(model: Model) -> Sheet:
    if not model.variables:
        raise FewfitError("The model keeps no variable, so there is nothing to plot.")
    spreads = {
        term.name: np.ptp(effect_grid(model, term, CELLS_DRAWN).effects)
        for term in model.encoding.terms
    }
    terms = sorted(model.encoding.terms, key=lambda term: -spreads[term.name])[:TERMS_DRAWN]
    # A variable that acts only through its pair has nothing but rounding error to draw.
    terms = [term for term in terms if spreads[term.name] >= 1e-5 * max(spreads.values())]
    with sheet_of(len(terms)) as sheet:
        for term in terms:
            term_chart(model, term)
    return sheet
