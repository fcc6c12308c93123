"""The decorators that compile a kernel and cache it on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops use vector instructions. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}

# numba notices edits only to a kernel's own file, yet kernels inline each other across files.
# A cache folder named after all their sources can never be stale.
_FOLDER = Path(__file__).parent
_SOURCES = [
    *sorted(_FOLDER.glob("*.py")),
    *(_FOLDER.parent / name for name in ("logistic.py", "tree_state.py")),
]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES))
_CONFIG: Any = numba.config
_CACHE = Path(_CONFIG.CACHE_DIR or _FOLDER / "__pycache__") / _DIGEST.hexdigest()[:12]


# numba compiles a callee again for each literal argument, unless it is passed through this.
plain_int = cast(Callable[[int], int], numba.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    users_choice, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(_CACHE)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        _CONFIG.CACHE_DIR = users_choice


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
