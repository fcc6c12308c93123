"""Writing results so that a reader finds the whole of a file, or the one before it."""

import hashlib
import itertools
import json
import math
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

# In a page, these enclose what shows single rows. Users' text is escaped, so it cannot hold them.
ROWS_BEGIN, ROWS_END = "<!--rows-->", "<!--/rows {}-->"
_ALWAYS_PLAIN = {str, int, bool, type(None)}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def cache_folder() -> Path | None:
    """For things that can be made again. A user without a home has none."""
    import platformdirs

    try:
        folder = platformdirs.user_cache_path("fewfit")
    except RuntimeError:
        return None
    return folder if folder.is_absolute() else None


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinities become None."""
    if type(value) in _ALWAYS_PLAIN:
        return value
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        # Long columns are checked whole, which is many times quicker than cell by cell.
        kinds = set(map(type, value))
        if kinds <= _ALWAYS_PLAIN or (kinds == {float} and math.isfinite(sum(value))):
            return list(value)
        if kinds == {float}:
            return [item if math.isfinite(item) else None for item in value]
        return [plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return value


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(plain(value), indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(plain(values), sort_keys=True).encode()).hexdigest()[:32]


def free_backup(path: Path) -> Path:
    names = (
        path.with_name(f"{path.stem}.{count}{path.suffix}.bak") for count in itertools.count(1)
    )
    return next(name for name in names if not name.exists())
