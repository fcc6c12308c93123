"""File -> DataFrame. Training and scoring both read their tables here."""

import codecs
import csv
import gzip
import io
import itertools
import unicodedata
from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fewfit.errors import FewfitError, listing, suggestion
from fewfit.labels import label_text
from fewfit.limits import MOST_FILE_BYTES, check_size
from fewfit.settings import DataSettings
from fewfit.sheets import SAMPLE_ROWS, Columns, blank, type_columns

SEPARATORS = (",", ";", "\t", "|")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp949", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV (either may be gzipped), Excel or Parquet file as its author meant it.

    The separator, the character encoding, the header row and the decimal mark are worked out from
    the file. A column becomes numeric only if all its cells are numbers or missing.

    >>> read_table("data/us_states.csv").shape
    (50, 9)
    """
    file = Path(path)
    try:
        if file.stat().st_size > MOST_FILE_BYTES:
            raise FewfitError(f"it is over the limit of {MOST_FILE_BYTES:,} bytes. Use a sample.")
        if file.suffix.lower() in (".parquet", ".pq"):
            frame = _read_parquet(file)
            frame.attrs = {"decimal": decimal}
        elif file.suffix.lower() in WORKBOOKS:
            frame = type_columns(_read_workbook(file, sheet), decimal, point_is_usual=True)
        else:
            columns, separator, used = _read_text(file, encoding)
            frame = type_columns(columns, decimal, point_is_usual=separator != ";")
            if encoding is None and not used.startswith("utf"):
                # Some bytes are valid in both legacy encodings, so the user should see the choice.
                note = f"Read the file as {used}. If its text looks wrong, set data.encoding."
                frame.attrs.setdefault("notes", []).append(note)
    except UnicodeError as error:
        raise FewfitError(f"Cannot read {file}: {error}. Set data.encoding.") from None
    except (OSError, EOFError, FewfitError, pa.ArrowException, csv.Error) as error:
        raise FewfitError(
            f"Cannot read {file}: {getattr(error, 'strerror', None) or error}"
        ) from None
    pa.default_memory_pool().release_unused()
    if not len(frame):
        raise FewfitError(f"{file} has a header but no rows.")
    return frame


def read_data(data: DataSettings) -> pd.DataFrame:
    return read_table(data.path, sheet=data.sheet, encoding=data.encoding, decimal=data.decimal)


def _read_parquet(file: Path) -> pd.DataFrame:
    import pyarrow.parquet

    with file.open("rb") as stream:
        parquet = pyarrow.parquet.ParquetFile(stream)
        check_size(parquet.metadata.num_rows, parquet.metadata.num_columns, "it")
        _column_names(parquet.schema_arrow.names)
        table = parquet.read()
    table = table.select(
        [name for name in table.column_names if not name.startswith("__index_level")]
    )
    return table.to_pandas(ignore_metadata=True, split_blocks=True, self_destruct=True)


def _read_workbook(file: Path, sheet: str | None) -> Columns:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(file)
        if sheet is not None and sheet not in book.sheet_names:
            raise FewfitError(f"it has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}")
        page = book.get_sheet_by_name(sheet or book.sheet_names[0], load_merged_cells=False)
    except CalamineError as error:
        raise FewfitError(f"{error}. Save it again as .xlsx or CSV.") from None
    check_size(page.height, page.width, "it")
    rows = page.to_python()
    header = _header_row([[str(cell) for cell in row] for row in rows[:SAMPLE_ROWS]])
    names = _column_names(
        [label_text(cell) if isinstance(cell, float) else str(cell) for cell in rows[header]]
    )
    columns: Columns = {}
    for index, name in enumerate(names):
        cells: list[Any] = [row[index] for row in rows[header + 1 :]]
        if all(type(cell) in (int, float) or cell == "" for cell in cells):
            columns[name] = np.array([np.nan if cell == "" else cell for cell in cells], float)
        else:
            columns[name] = pa.array([label_text(cell) for cell in cells], pa.string())
    return columns


def _read_text(file: Path, encoding: str | None) -> tuple[Columns, str, str]:
    with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as stream:
        content = stream.read(MOST_FILE_BYTES + 1)
    if len(content) > MOST_FILE_BYTES:
        raise FewfitError(f"it unpacks to over {MOST_FILE_BYTES:,} bytes. Use a sample.")
    encoding = _codec(encoding or _detect_encoding(content))
    text = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    lines = [line.lstrip("\ufeff") for line in itertools.islice(text, SAMPLE_ROWS)]
    separator, header, skipped, width = _layout(lines)
    rows = int(len(lines) * len(content) / len("".join(lines).encode(encoding)))
    check_size(min(rows, content.count(b"\n") or rows), width, "it")

    faults = []

    def on_ragged_row(row: Any) -> str:
        if row.text.strip(separator + ' \t"\x1a'):
            faults.append(row)
        return "skip"

    names = _column_names(header + [""] * (width - len(header)))
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=skipped, encoding=encoding, block_size=1 << 23
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=on_ragged_row
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if faults:
        raise FewfitError(
            f"{len(faults)} row(s) do not have {width} fields, such as {faults[0].text[:80]!r} with "
            f"{faults[0].actual_columns}. Complete or remove them, and quote cells that hold {separator!r}."
        )
    if width > len(header) and not blank(table[width - 1]).all():
        raise FewfitError(
            f"its header has {len(header)} names for {width} columns. Name every column."
        )
    return dict(zip(names, table.columns, strict=True)), separator, encoding


def _detect_encoding(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Tables are mostly digits and punctuation, which the default threshold takes for noise.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    # The ranking can put CP949 first for accented Latin text, but bytes are not UTF-8 by accident.
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None:
        raise FewfitError(
            "it is not text in UTF-8, UTF-16, CP949 or Windows-1252. Set data.encoding."
        )
    return match.encoding


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise FewfitError(
            f"data.encoding '{encoding}' is unknown. {suggestion(encoding, ENCODINGS)}"
        ) from None


def _layout(lines: list[str]) -> tuple[str, list[str], int, int]:
    """The separator, the header's cells, the lines up to and including it, and the rows' width."""
    first = lines[0].strip('"\r\n') if lines else ""
    declared = first[4:5] if first.lower().startswith("sep=") else ""
    if declared:
        lines = ["\n", *lines[1:]]
    layouts = []
    for separator in declared or SEPARATORS:
        reader = csv.reader(lines, delimiter=separator)
        rows = [(row, reader.line_num) for row in reader if "".join(row).strip()]
        header = _header_row([row for row, _ in rows])
        names, skipped = rows[header]
        width = Counter(len(row) for row, _ in reversed(rows[header:])).most_common(1)[0][0]
        # The right separator splits the header, and gives it and the rows one width.
        agreeing = sum(len(row) == len(names) for row, _ in rows[header:])
        fit = (len(names) > 1, agreeing, len(names))
        while len(names) > width and not names[-1].strip():
            names.pop()
        layouts.append((fit, (separator, names, skipped, max(width, len(names)))))
    return max(layouts, key=lambda layout: layout[0])[1]


def _header_row(rows: Sequence[Sequence[str]]) -> int:
    """The first row that fills most of the columns in use. Titles and notes fill few."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise FewfitError("it is empty.")
    usual = float(np.quantile([count for count in filled if count], 0.75, method="higher"))
    return next(index for index, count in enumerate(filled) if count >= 0.65 * usual)


def _column_names(header: Sequence[str]) -> list[str]:
    names = [
        unicodedata.normalize("NFC", name).strip() or f"Unnamed: {i}"
        for i, name in enumerate(header)
    ]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise FewfitError(f"two columns share the name {listing(map(repr, repeated))}. Rename one.")
    return names
