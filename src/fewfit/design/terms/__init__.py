"""The kinds of term. A model file names each by its `kind`."""

from fewfit.design.terms.levels import Levels
from fewfit.design.terms.line import Line
from fewfit.design.terms.surface import Curve, Pair
from fewfit.design.terms.term import Term

__all__ = ["KINDS", "Curve", "Levels", "Line", "Pair", "Term"]

KINDS: dict[str, type[Term]] = {kind.kind: kind for kind in (Line, Levels, Curve, Pair)}
