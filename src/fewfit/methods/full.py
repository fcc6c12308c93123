"""The model with every variable, against which the others are judged."""

import numpy as np

from fewfit.design.matrix import Design
from fewfit.engine.scorer import Scorer
from fewfit.methods._options import MethodOptions
from fewfit.methods._refit import selection_of
from fewfit.model.selection import Selection


class Options(MethodOptions):
    pass


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    scorer = Scorer(design.problem)
    return selection_of(design, scorer, scorer.full_fit())
