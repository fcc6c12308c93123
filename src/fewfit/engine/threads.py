"""How many threads a computation may use, so that only one level ever runs in parallel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ALLOWED: ContextVar[int | None] = ContextVar("allowed_threads", default=None)


def available_threads() -> int:
    """The usable cores, capped by OMP_NUM_THREADS (which joblib sets in its workers)."""
    if allowed := _ALLOWED.get():
        return allowed
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(cap))) if cap.isdigit() else cores


@contextmanager
def confined(threads: int | None = 1) -> Iterator[None]:
    """Within this block the engine uses this many threads; with None, all it can."""
    token = _ALLOWED.set(threads)
    try:
        yield
    finally:
        _ALLOWED.reset(token)
