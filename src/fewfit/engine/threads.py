"""How many threads a computation may use, so that only one level ever runs in parallel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CONFINED = ContextVar("confined", default=False)


def available_threads() -> int:
    """The usable cores, capped by OMP_NUM_THREADS (which joblib sets in its workers)."""
    if _CONFINED.get():
        return 1
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(cap))) if cap.isdigit() else cores


@contextmanager
def confined() -> Iterator[None]:
    """Within this block the engine starts no threads of its own."""
    token = _CONFINED.set(True)
    try:
        yield
    finally:
        _CONFINED.reset(token)
