"""The loops that BLAS cannot do, compiled by numba.

They load on first use, because importing numba costs more than most stages' own work.
"""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "advance": "tree",
    "aligned": "algebra",
    "close_paths": "geodesics",
    "dual_sums": "duality",
    "eliminate": "tree",
    "embed_rows": "geodesics",
    "find_thresholds": "certificates",
    "invert": "algebra",
    "invert_checked": "certificates",
    "linear_predictor": "rows",
    "maximise_likelihood": "newton",
    "solve_lanes": "proximal",
    "weighted_gram": "rows",
    "weighted_squares": "rows",
    "working_values": "rows",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(name)
    function = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    globals()[name] = function
    return function
