"""Writing results so that a reader finds the whole of a file, or the one before it."""

import csv
import hashlib
import json
import math
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

# Columns by name. Small tables travel in this form, which is JSON as it stands.
Table = dict[str, Any]

# Spreadsheets run a cell that starts like this as a formula, unless it is just a number.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# In a page, these enclose what shows single rows. Users' text is escaped, so it cannot hold them.
ROWS_BEGIN, ROWS_END = "<!--rows-->", "<!--/rows-->"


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


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinities become None."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biuU" or (value.dtype.kind == "f" and np.isfinite(value).all()):
            return value.tolist()
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) == {float} and math.isfinite(sum(value)):
            return value
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(plain(value), indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8-sig"))


def table_rows(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def table_of(rows: list[dict[str, Any]]) -> Table:
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: [row.get(key) for row in rows] for key in keys}


def rows_where(table: Table, key: str, value: Any) -> Table:
    kept = [place for place, cell in enumerate(table[key]) if cell == value]
    return {name: [column[place] for place in kept] for name, column in table.items()}


def stacked(label: str, parts: dict[str, Table]) -> Table:
    """Tables with the same columns, one below another, with their names in the column `label`."""
    return table_of(
        [{label: name, **row} for name, part in parts.items() for row in table_rows(part)]
    )


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run."""
    if isinstance(cell, list):
        cell = ", ".join(map(str, cell))
    risky = isinstance(cell, str) and re.search(FORMULA, cell) and not re.match(NUMBER, cell)
    return f"'{cell}" if risky else cell


def write_csv(path: Path, table: Table, for_spreadsheets: bool = True) -> None:
    """Excel needs the byte-order mark to read UTF-8; DVC's plots need it absent."""
    encoding = "utf-8-sig" if for_spreadsheets else "utf-8"
    with replacing(path) as partial, partial.open("w", encoding=encoding, newline="") as stream:
        columns = [
            map(inert, column) if {str, list} & set(map(type, column)) else column
            for column in plain(table).values()
        ]
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerows([map(inert, table), *zip(*columns, strict=True)])


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(plain(values), sort_keys=True).encode()).hexdigest()[:32]
