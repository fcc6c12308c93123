"""Where resamples run: in this thread, on local threads, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from fewfit.data.dataset import Dataset
from fewfit.errors import FewfitError
from fewfit.fingerprint import code_digests

# Maps a function over argument tuples, in their order.
Mapper = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterable[Any]]


@cache
def _pools() -> ThreadpoolController:
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be limited.
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """A context in which BLAS adds in one fixed order, so that no result depends on the cores."""
    return _pools().limit(limits=1, user_api="blas")


def prepare_worker() -> dict[str, str]:
    one_blas_thread()
    return code_digests()


@contextmanager
def workers(scheduler: str | None, threads: int, train: Dataset) -> Iterator[Mapper]:
    def mapper(function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterable[Any]:
        if not scheduler and threads == 1:
            return (function(*task) for task in tasks)
        from joblib import Parallel, delayed  # slow to import

        pool = (
            Parallel(-1, batch_size=1, return_as="generator")
            if scheduler
            else Parallel(threads, batch_size=1, backend="threading", return_as="generator")
        )
        return pool(delayed(function)(*task) for task in tasks)

    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        if scheduler:
            _join_cluster(stack, scheduler, train)
        yield mapper


def _join_cluster(stack: ExitStack, address: str, train: Dataset) -> None:
    """Make joblib use the cluster, after sending each worker the training rows."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise FewfitError(
            "compute.scheduler needs Dask. Install fewfit with its dask extra."
        ) from None
    try:
        client = stack.enter_context(Client(address, timeout=5))
        client.wait_for_workers(1, timeout=20)
    except (OSError, ValueError) as error:
        raise FewfitError(
            f"compute.scheduler: no Dask cluster is ready at {address} ({error})."
        ) from None
    for worker, digests in client.run(prepare_worker, on_error="return").items():
        if digests != code_digests():
            raise FewfitError(
                f"The Dask worker {worker} lacks this very version of fewfit. Install it there."
            )
    stack.enter_context(parallel_config(backend="dask", scatter=[train]))
