"""How a command starts, and how it ends when something is wrong."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fewfit.errors import FewfitError


def prepare_process() -> None:
    """Call before NumPy loads, and only in a process that runs one command."""
    # Imports leave a million objects that the collector would scan over and over, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Studies use one BLAS thread, and idle ones would only burn time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pydantic would open every installed package's metadata, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def without_tracebacks() -> Iterator[None]:
    """Turn what the user can act on into a message and a failing exit status."""
    try:
        yield
    except (FewfitError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer rows or variables, or set compute.workers=1.")
    except KeyboardInterrupt:
        print("Interrupted. Finished results are kept.", file=sys.stderr)
        sys.exit(130)
