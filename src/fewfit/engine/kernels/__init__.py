"""The loops that BLAS cannot do, compiled by numba.

They load on first use, because importing numba costs more than most stages' own work.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewfit.engine.kernels.algebra import aligned as aligned
    from fewfit.engine.kernels.algebra import invert as invert
    from fewfit.engine.kernels.certificates import find_thresholds as find_thresholds
    from fewfit.engine.kernels.certificates import invert_checked as invert_checked
    from fewfit.engine.kernels.corners import best_corner as best_corner
    from fewfit.engine.kernels.duality import dual_sums as dual_sums
    from fewfit.engine.kernels.geodesics import close_paths as close_paths
    from fewfit.engine.kernels.geodesics import embed_rows as embed_rows
    from fewfit.engine.kernels.newton import maximise_likelihood as maximise_likelihood
    from fewfit.engine.kernels.passes import column_dots as column_dots
    from fewfit.engine.kernels.passes import linear_predictor as linear_predictor
    from fewfit.engine.kernels.passes import working_values as working_values
    from fewfit.engine.kernels.products import row_variances as row_variances
    from fewfit.engine.kernels.products import weighted_gram as weighted_gram
    from fewfit.engine.kernels.products import weighted_squares as weighted_squares
    from fewfit.engine.kernels.proximal import solve_lanes as solve_lanes
    from fewfit.engine.kernels.segments import best_segments as best_segments
    from fewfit.engine.kernels.tree import advance as advance
    from fewfit.engine.kernels.tree import eliminate as eliminate

_MODULE_OF = {
    "advance": "tree",
    "aligned": "algebra",
    "best_corner": "corners",
    "best_segments": "segments",
    "close_paths": "geodesics",
    "column_dots": "passes",
    "dual_sums": "duality",
    "eliminate": "tree",
    "embed_rows": "geodesics",
    "find_thresholds": "certificates",
    "invert": "algebra",
    "invert_checked": "certificates",
    "linear_predictor": "passes",
    "maximise_likelihood": "newton",
    "row_variances": "products",
    "solve_lanes": "proximal",
    "weighted_gram": "products",
    "weighted_squares": "products",
    "working_values": "passes",
}


def _load(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(name)
    function = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    globals()[name] = function
    return function


if not TYPE_CHECKING:
    __getattr__ = _load
