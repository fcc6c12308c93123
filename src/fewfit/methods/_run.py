"""Running a method on a design. Every interface goes through here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewfit.design.matrix import Design
from fewfit.design.terms import Line
from fewfit.engine.weighting import mean_of
from fewfit.methods import MethodOptions, module_of
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice


def run_method(
    name: str, options: MethodOptions, design: Design, seed: int, resample: int = 0
) -> Selection:
    """`resample` is 0 for all training rows. Methods get the same inner folds from the same seed."""
    options.check(design.problem)
    kind = options.kind if design.terms else "full"
    found = module_of(kind).select(design, options, np.random.default_rng([seed, 2, resample]))
    notices = [*found.notices, *(() if options.keeps_monotone else _wrong_ways(found.fitted))]
    model = replace(found.fitted, method=name)
    if model.target.log:
        residuals = design.problem.y - model.linear_predictor(design.dataset, design.rows)
        model = replace(model, smearing=mean_of(np.exp(residuals), design.problem.mass))
    return replace(found, fitted=model, notices=notices)


def _wrong_ways(model: Model) -> Iterator[Notice]:
    """Where a method that ignores `data.monotone` breaks it."""
    signs, weights = model.schema.monotone, model.column_weights if model.schema.monotone else None
    for term, start in zip(model.encoding.terms, model.encoding.starts, strict=False):
        for name in signs.keys() & term.variables:
            straight = weights is not None and isinstance(term, Line)
            if not straight or (weights is not None and weights[start - 1] * signs[name] < 0):
                how = "moves" if straight else "may move"
                yield Notice(
                    Code.DIRECTION, f"The prediction {how} against data.monotone in '{name}'.", name
                )
