"""The kinds of term. A model file names each by its `kind`. They are learned in this order."""

from fewfit.design.terms.interaction import Interaction
from fewfit.design.terms.levels import Levels
from fewfit.design.terms.line import Line
from fewfit.design.terms.spline import Spline
from fewfit.design.terms.steps import Steps
from fewfit.design.terms.surface import Curve, Pair
from fewfit.design.terms.term import Term

__all__ = ["KINDS", "Curve", "Levels", "Line", "Pair", "Steps", "Term"]

KINDS: dict[str, type[Term]] = {
    kind.kind: kind for kind in (Line, Levels, Spline, Interaction, Curve, Pair, Steps)
}
