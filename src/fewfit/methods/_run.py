"""Running a method on a design. Every interface goes through here."""

from dataclasses import replace

import numpy as np

from fewfit.design.matrix import Design
from fewfit.methods import MethodOptions, module_of
from fewfit.model.selection import Selection


def run_method(
    name: str, options: MethodOptions, design: Design, seed: int, resample: int = 0
) -> Selection:
    """`resample` is 0 for all training rows. Methods get the same inner folds from the same seed."""
    kind = options.kind if design.terms else "full"
    found = module_of(kind).select(design, options, np.random.default_rng([seed, 2, resample]))
    return replace(found, fitted=replace(found.fitted, method=name))
