"""Running a method on a design. Every interface goes through here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewfit.design.matrix import Design
from fewfit.methods import MethodOptions, module_of
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice


def run_method(
    name: str, options: MethodOptions, design: Design, seed: int, resample: int = 0
) -> Selection:
    """`resample` is 0 for all training rows. Methods get the same inner folds from the same seed."""
    kind = options.kind if design.terms else "full"
    found = module_of(kind).select(design, options, np.random.default_rng([seed, 2, resample]))
    notices = [*found.notices, *(_wrong_ways(found.fitted) if kind != "additive" else ())]
    return replace(found, fitted=replace(found.fitted, method=name), notices=notices)


def _wrong_ways(model: Model) -> Iterator[Notice]:
    """Only the additive method keeps to `data.monotone`. The others say where they do not."""
    signs, weights = model.schema.monotone, model.column_weights if model.schema.monotone else None
    for name, start in zip(model.encoding.names, model.encoding.starts, strict=False):
        if name in signs and (weights is None or weights[start - 1] * signs[name] < 0):
            how = "may move" if weights is None else "moves"
            yield Notice(
                Code.DIRECTION, f"The prediction {how} against data.monotone in '{name}'.", name
            )
