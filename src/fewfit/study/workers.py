"""Where fits run: in this thread, on local threads or processes, or on a Dask cluster."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from fewfit.data.dataset import Dataset
from fewfit.engine.threads import available_threads
from fewfit.errors import FewfitError
from fewfit.fingerprint import code_digests
from fewfit.study.config import ComputeSettings

# Up to this size, fits spend much of their time in the interpreter, which threads must share.
MOST_CELLS_FOR_PROCESSES = 500_000
# A process takes a second to start, so it needs a large table and many fits.
FEWEST_CELLS_FOR_PROCESSES = 30_000
FEWEST_FITS_FOR_PROCESSES = 100
FEWEST_CELLS_FOR_THREADS = 20_000


@dataclass(frozen=True)
class Pool:
    """`backend` is joblib's name for where its `size` workers are."""

    backend: str
    size: int

    @classmethod
    def suited_to(cls, compute: ComputeSettings, cells: int, fits: int) -> "Pool":
        if compute.scheduler:
            return cls("dask", -1)
        size = compute.workers or available_threads()
        if size == 1 or cells < FEWEST_CELLS_FOR_THREADS:
            return cls("threading", 1)
        apart = FEWEST_CELLS_FOR_PROCESSES <= cells <= MOST_CELLS_FOR_PROCESSES
        return cls("loky" if apart and fits >= FEWEST_FITS_FOR_PROCESSES else "threading", size)

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """The results come in the order of the tasks."""
        if self.size == 1:
            yield from itertools.starmap(function, tasks)
            return
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, delayed, parallel_config  # slow to import

        # Without a limit of bytes, no rows pass through temporary files.
        apart = {
            "inner_max_num_threads": 1,
            "max_nbytes": None,
            "initializer": _end_with,
            "initargs": (os.getpid(),),
        }
        options = apart if self.backend == "loky" else {}
        with nullcontext() if self.backend == "dask" else parallel_config(self.backend, **options):
            pool = Parallel(self.size, batch_size=1, return_as="generator")
        try:
            yield from pool(delayed(function)(*task) for task in tasks)
        except BrokenExecutor:
            raise FewfitError(
                "A worker process was ended, perhaps for lack of memory. Try compute.workers=1."
            ) from None


def _end_with(parent: int) -> None:
    """A worker would otherwise outlive a study that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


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
def workers(scheduler: str | None, train: Dataset) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(one_blas_thread())
        if scheduler:
            _join_cluster(stack, scheduler, train)
        yield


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
