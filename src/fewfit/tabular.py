"""Small tables as plain columns, and their CSV files."""

import csv
import re
from pathlib import Path
from typing import Any

from fewfit.files import plain, replacing

# Columns by name. Small tables travel in this form, which is JSON as it stands.
Table = dict[str, Any]

# Spreadsheets run a cell that starts like this as a formula, unless it is just a number.
FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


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
