"""File -> DataFrame. Training and scoring both read their tables here."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewfit.errors import FewfitError, listing
from fewfit.labels import match_columns, spells_codes
from fewfit.limits import MOST_FILE_BYTES
from fewfit.reading.cells import SAMPLE_ROWS, text_of
from fewfit.reading.headings import names_postcodes, names_rows
from fewfit.reading.notation import Notation, NumberColumn, notes_on_forms
from fewfit.reading.sheet import table_of_sheet
from fewfit.reading.written_numbers import WrittenNumbers

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
LABELLED = (".sav", ".zsav", ".dta", ".xpt", ".sas7bdat")
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, EOFError)


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    text: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a CSV, Excel, Parquet, SPSS, Stata or SAS file as its author meant it.

    A column of text becomes numbers if that loses nothing, unless it is named in `text`.
    `frame.attrs["notes"]` lists the rows that were skipped and how numbers were read.

    >>> read_table("data/us_states.csv").shape
    (50, 9)
    """
    return with_numbers(read_cells(path, sheet=sheet, encoding=encoding, decimal=decimal), text)


def read_cells(
    path: str | PathLike[str],
    *,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    needs: Sequence[str] = (),
    fewest_rows: int = 1,
) -> pd.DataFrame:
    """The rows of data, with each cell as the file holds it.

    A workbook's sheet is known by the columns in `needs`, and then by having `fewest_rows`.
    """
    if decimal not in (None, ".", ","):
        raise FewfitError(f"The decimal mark must be '.' or ',', not '{decimal}'.")
    separator, notes = None, list[str]()
    try:
        with _unpacked(Path(path)) as (suffix, stream):
            # Each format's library is slow to import.
            if suffix in PARQUET:
                from fewfit.reading.parquet import read_parquet

                frame = read_parquet(stream)
            elif suffix in LABELLED:
                from fewfit.reading.labelled import read_labelled

                frame, notes = read_labelled(stream, suffix, encoding)
            elif suffix in WORKBOOKS:
                from fewfit.reading.workbook import read_workbook

                frame, notes = table_of_sheet(read_workbook(stream, sheet, needs, fewest_rows))
            else:
                from fewfit.reading.delimited import read_text

                cells, separator = read_text(stream, encoding)
                frame, notes = table_of_sheet(cells)
        if not len(frame):
            raise FewfitError("it has a header but no rows.")
    except UnicodeError as error:
        raise FewfitError(f"Cannot read {path}: {error}. Set data.encoding.") from None
    except _DAMAGE as error:
        raise FewfitError(f"Cannot read {path}: it is damaged or cut short ({error}).") from None
    except (OSError, FewfitError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise FewfitError(f"Cannot read {path}: {reason}") from None
    frame.attrs |= {"notes": notes, "notation": asdict(Notation(decimal, separator=separator))}
    return frame


@contextmanager
def _unpacked(file: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The ending of the table's own name, and its bytes."""
    too_large = FewfitError(f"it is over the limit of {MOST_FILE_BYTES:,} bytes. Use a sample.")
    suffix = file.suffix.lower()
    if file.stat().st_size > MOST_FILE_BYTES:
        raise too_large
    if suffix in COMPRESSED:
        with COMPRESSED[suffix](file) as stream:
            yield PurePath(file.stem).suffix.lower(), stream
    elif suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            members = [
                each
                for each in archive.infolist()
                if not each.is_dir() and not PurePath(each.filename).name.startswith(".")
            ]
            if len(members) != 1:
                names = listing(each.filename for each in members)
                raise FewfitError(f"it holds {len(members)} files ({names}). Unpack the table.")
            if members[0].flag_bits & 1:
                raise FewfitError("it has a password. Unpack the table.")
            if members[0].file_size > MOST_FILE_BYTES:
                raise too_large
            with archive.open(members[0]) as stream:
                yield PurePath(members[0].filename).suffix.lower(), stream
    else:
        with file.open("rb") as stream:
            yield suffix, stream


def with_numbers(cells: pd.DataFrame, text: Sequence[str] = ()) -> pd.DataFrame:
    """Turn columns of text into numbers where nothing is lost or in doubt.

    Any other column stays text, and is only refused if a study reads it as numbers.
    """
    notation, attrs = Notation.of(cells), cells.attrs
    kept = {*match_columns(text, cells.columns).values(), *attrs.get("value_labels", ())}
    cells.attrs = {}  # pandas would copy them into every column
    columns, candidates = dict(cells.items()), {}
    del cells
    for name, column in columns.items():
        if name not in kept and _may_be_numbers(column):
            candidates[name] = own = NumberColumn(column, notation)
            if own.text is None:  # its reading is certain, so its text can go at once
                columns[name] = own.plain
    notation = notation.seeing({own.proven_mark for own in candidates.values()})
    forms, currencies = {}, dict[str, str]()
    for name, own in candidates.items():
        reading = own.read(notation)
        if reading.literal and not reading.faults:
            columns[name], forms[name] = reading.values, reading.forms
            currencies |= {name: reading.currency} if reading.currency else {}
    frame = pd.DataFrame({name: _tidy(column) for name, column in columns.items()}, copy=False)
    frame.attrs = attrs | {
        "notes": [*attrs["notes"], *notes_on_forms(forms)],
        "notation": asdict(notation),
        "currencies": currencies,
    }
    pa.default_memory_pool().release_unused()
    return frame


def _may_be_numbers(column: pd.Series) -> bool:
    """A look at its head rules out most text. Codes would lose their spelling."""
    if column.dtype == object:
        return all(isinstance(cell, str | int | float) for cell in column.dropna()[:SAMPLE_ROWS])
    if not isinstance(column.dtype, pd.StringDtype):
        return False
    cells = text_of(column)
    head = cells[: 10 * SAMPLE_ROWS].drop_null()
    if len(head) and not _any(head, r"\pN"):
        return False
    if _any(head[:SAMPLE_ROWS], r"[^-\d.,]"):
        text = WrittenNumbers(column.iloc[:SAMPLE_ROWS])
        if not (text.numeric | text.absent).all():
            return False
    if names_rows(column.name) or names_postcodes(column.name):
        return not _any(cells, r"\D|^0.|\d{16}")
    if not pc.any(pc.match_substring(head, ".")).as_py():
        return not _any(cells, r"^\s*(0\d+|\d{16,})\s*$")
    if 2 * len(pc.unique(head)) > len(head) or not _any(cells, r"\.\d+0\s*$"):
        return True
    return not spells_codes(pc.unique(cells.drop_null()).to_pylist())


def _any(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _tidy(column: pd.Series | np.ndarray) -> pd.Series | np.ndarray:
    if isinstance(column.dtype, pd.StringDtype):
        cells = text_of(column)
        trimmed = pc.utf8_trim_whitespace(cells)
        # The padding of a dash shows that it is an accountant's zero.
        trimmed = pc.if_else(pc.equal(trimmed, "-"), cells, trimmed)
        return pc.if_else(pc.equal(trimmed, ""), None, trimmed).to_pandas()
    if column.dtype == float:
        values = np.asarray(column)
        if (np.abs(values) < 1e15).all() and (values == np.rint(values)).all():
            return values.astype(np.int64)
    return column
