"""Copied into each logged MLflow model, beside an archive of fewfit's source.

No package index holds fewfit. An installed one is used if there is one, and is never shadowed.
"""

import atexit
import shutil
import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def _load_pyfunc(path: str) -> Any:
    if find_spec("fewfit") is None:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        shutil.unpack_archive(Path(__file__).with_name("fewfit.zip"), folder)
        sys.path.append(folder)
    return import_module("fewfit.tracking.pyfunc").RawRowScorer(path)
