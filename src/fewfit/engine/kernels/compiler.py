"""The decorators that compile a kernel and, where anything can be written, cache it on disk."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from fewfit.files import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_IN_ORDER = {"contract", "nsz"}
# Reordering sums lets loops use vector instructions. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", *_IN_ORDER},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
    "_nrt": True,
    # Otherwise a call goes to whichever kernel's copy of a helper loaded first, and copies round apart.
    "forceinline": True,
}

# numba notices edits only to a kernel's own file, yet kernels inline each other across files.
# A cache folder named after all their sources can never be stale.
_FOLDER = Path(__file__).parent
_SOURCES = [
    *sorted(_FOLDER.glob("*.py")),
    *(_FOLDER.parent / name for name in ("logistic.py", "packing.py", "tree_state.py")),
]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES))
_CONFIG: Any = numba.config


def _cache_folder() -> str | None:
    """The first place that can be written to. numba's own fallbacks would lack the digest."""
    places = [_CONFIG.CACHE_DIR, _FOLDER / "__pycache__", cache_folder()]
    for place in filter(None, places):
        folder = Path(place, _DIGEST.hexdigest()[:12])
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return str(folder.absolute())
    return None


_CACHE = _cache_folder()

# numba compiles a callee again for each literal argument, unless it is passed through this.
plain_int = cast(Callable[[int], int], numba.int64)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    users_choice, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _CACHE
    try:
        return cast(Function, numba.njit(cache=bool(_CACHE), **_OPTIONS)(function))
    finally:
        _CONFIG.CACHE_DIR = users_choice


def _inner(function: Function, **changes: Any) -> Function:
    options: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "_nrt": False, **changes}
    return cast(Function, numba.njit(**options)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them.

    It may make no array, so it need not count references, which costs more than a short loop.
    """
    return _inner(function)


def in_order(function: Function) -> Function:
    """A helper that adds from left to right.

    Terms of zero then change no digit, nor does it matter whether a loop's vector or scalar form runs,
    which can depend on where its arrays lie.
    """
    return _inner(function, fastmath=_IN_ORDER)


def allocating(function: Function) -> Function:
    """The same for one that makes arrays."""
    return _inner(function, _nrt=True, fastmath=_IN_ORDER)
