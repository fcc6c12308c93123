"""Delimited text: CSV and its relatives."""

import codecs
import csv
import io
import itertools
from collections import Counter
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fewfit.errors import FewfitError, listing, suggestion
from fewfit.limits import MOST_CELL_LENGTH, MOST_FILE_BYTES, check_size
from fewfit.reading.cells import SAMPLE_ROWS, blank
from fewfit.reading.headings import names_rows
from fewfit.reading.sheet import Sheet, header_place

SEPARATORS = (",", ";", "\t", "|")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp949", "cp1252"]
MOST_RAGGED_ROWS = 1000
_TOO_LONG = (
    f"a cell is over the limit of {MOST_CELL_LENGTH:,} characters. If none should be, look for a "
    "quote that is never closed."
)


@dataclass(frozen=True)
class _Layout:
    """`top` holds the rows down to the header, by their line."""

    separator: str
    top: dict[int, list[str]]
    width: int


def read_text(stream: IO[bytes], encoding: str | None) -> tuple[Sheet, str]:
    """The sheet, and its separator."""
    content = stream.read(MOST_FILE_BYTES + 1)
    if len(content) > MOST_FILE_BYTES:
        raise FewfitError(f"it unpacks to over {MOST_FILE_BYTES:,} bytes. Use a sample.")
    used, notes = _codec(encoding or _detect_encoding(content)), []
    if encoding is None and not used.startswith("utf"):
        # Some bytes are valid in both legacy encodings, so the user should see the choice.
        notes.append(f"Read the file as {used}. If its text looks wrong, set data.encoding.")
    text = io.TextIOWrapper(io.BytesIO(content), used, newline="")
    lines = [line.lstrip("\ufeff") for line in itertools.islice(text, SAMPLE_ROWS)]
    layout = _layout(lines)
    line_count = max(content.count(b"\n"), content.count(b"\r"))
    estimate = int(len(lines) * len(content) / len("".join(lines).encode(used)))
    check_size(min(estimate, line_count), layout.width, "it")

    body, ragged = _rows(content, used, layout)
    if line_count + (content[-1] not in b"\r\n") > max(layout.top) + len(body):
        _refuse_swallowed_rows(body, layout)
    header = layout.top[max(layout.top)]
    if len(header) < layout.width and not blank(body[layout.width - 1]).all():
        if len(header) + 1 < layout.width or not _has_row_names(header, body):
            raise FewfitError(
                f"its header has {len(header)} names for {layout.width} columns. Name every column."
            )
        header.insert(0, "rownames")
        notes.append("The first column has no name, and names the rows, as R writes it.")
    header += [""] * (layout.width - len(header))
    return Sheet(layout.top, body, ragged, notes), layout.separator


def _detect_encoding(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # Tables are mostly digits and punctuation, which the default threshold takes for noise.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0)
    # The ranking can put CP949 first for accented Latin text, but bytes are not UTF-8 by accident.
    match = min(matches, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if match is None:
        raise FewfitError(
            "it is not text in UTF-8, UTF-16, CP949 or Windows-1252. If it is text, set data.encoding. "
            "If not, give its name the usual ending, such as .xlsx, .parquet or .csv.gz."
        )
    return match.encoding


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise FewfitError(
            f"data.encoding '{encoding}' is unknown. {suggestion(encoding, ENCODINGS)}"
        ) from None


def _split(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The rows that hold something, each with its last line's number."""
    usual_limit, reader = (
        csv.field_size_limit(MOST_CELL_LENGTH),
        csv.reader(lines, delimiter=separator),
    )
    try:
        return [(reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error:
        raise FewfitError(_TOO_LONG) from None
    finally:
        csv.field_size_limit(usual_limit)


def _layout(lines: list[str]) -> _Layout:
    first = lines[0].strip('"\r\n') if lines else ""
    declared = first[4:5] if first.lower().startswith("sep=") else ""
    if declared:
        lines = ["\n", *lines[1:]]
    layouts = []
    # R's write.table puts spaces between quoted names.
    for separator in declared or [*SEPARATORS, *" " * ('" "' in first)]:
        rows = _split(lines, separator)
        header = header_place([row for _, row in rows])
        names = rows[header][1]
        width = Counter(len(row) for _, row in reversed(rows[header:])).most_common(1)[0][0]
        # The right separator splits the header, and gives it and the rows one width.
        agreeing = sum(len(row) - len(names) in (0, 1) for _, row in rows[header:])
        fit = (len(names) > 1, agreeing, len(names))
        while len(names) > width and not names[-1].strip():
            names.pop()
        layouts.append((fit, _Layout(separator, dict(rows[: header + 1]), max(width, len(names)))))
    return max(layouts, key=lambda layout: layout[0])[1]


def _rows(content: bytes, encoding: str, layout: _Layout) -> tuple[pd.DataFrame, dict[int, int]]:
    """Every row under the header, with ragged ones padded, and the fields that each of those had."""
    names, skipped = [str(place) for place in range(layout.width)], max(layout.top)
    odd: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row)
        return "skip" if len(odd) < MOST_RAGGED_ROWS else "error"

    # Only a single thread knows the numbers of the rows that it sets aside.
    for threads in (True, False):
        odd.clear()
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(
                    use_threads=threads, block_size=8 * MOST_CELL_LENGTH, skip_rows=skipped,
                    column_names=names, encoding=encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=True, ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()), null_values=[""],
                    strings_can_be_null=True,
                ),
            )  # fmt: skip
        except pa.ArrowInvalid as error:
            if "straddl" in str(error):
                raise FewfitError(_TOO_LONG) from None
            if "Empty CSV" in str(error) or "Could not skip" in str(error):
                raise FewfitError("it has a header but no rows.") from None
            if len(odd) < MOST_RAGGED_ROWS:
                raise FewfitError(f"it is not {encoding} throughout. Set data.encoding.") from None
            if not threads:
                raise FewfitError(
                    f"most of its first rows have {layout.width} fields, but over {len(odd):,} others "
                    f"do not: {listing(row.number for row in odd)}. Complete or remove them."
                ) from None
        if not odd:
            break
    body = table.to_pandas(split_blocks=True).set_axis(range(layout.width), axis=1)
    numbers = pd.RangeIndex(skipped + 1, skipped + 1 + len(body) + len(odd))
    if not odd:
        return body.set_axis(numbers), {}
    padded, ragged = {}, {}
    for row in odd:
        cells = [
            cell for _, own in _split([row.text.strip("\x1a")], layout.separator) for cell in own
        ]
        if "".join(cells[layout.width :]).strip():
            cells = [row.text]
        padded[row.number] = [cell or None for cell in cells + [""] * layout.width][: layout.width]
        ragged[row.number] = row.actual_columns
    extra = pd.DataFrame(padded.values(), list(padded), body.columns, "str")
    return pd.concat([body.set_axis(numbers.drop(extra.index)), extra]).sort_index(), ragged


def _refuse_swallowed_rows(body: pd.DataFrame, layout: _Layout) -> None:
    """A stray quote makes one cell of all the rows up to the next quote, separators and all."""
    mark = f"[{layout.separator}]"
    # Prose has a space after its commas. So have some tables, and then their header shows it.
    spaced = any(name.startswith(" ") for name in layout.top[max(layout.top)])
    faulty = set()
    for _, column in body.items():
        long = column[column.str.contains(r"[\r\n]", na=False)].str.replace(r"^.*", "", regex=True)
        lines = long.str.count(r"[\r\n]+[^\r\n]").to_numpy()
        fields = long.str.count(mark if spaced else f"{mark}[^ ]|{mark}$").to_numpy()
        empties = 0 if spaced else long.str.count(mark * 2).to_numpy()
        expected = np.maximum(lines - 0.5, 0) * (layout.width - 1)
        faulty |= set(long.index[(fields + empties >= 0.8 * expected) & (expected >= 1)])
    if faulty:
        raise FewfitError(
            f"a quote on line {listing(sorted(faulty))} is not closed, and swallows the rows after it. "
            'Remove it, or write it as "" inside a quoted cell.'
        )


def _has_row_names(header: list[str], body: pd.DataFrame) -> bool:
    """Otherwise it may be the last name that is lacking, and every name would shift."""
    first, second = (body[place].dropna() for place in (0, 1))
    if not first.is_unique or (names_rows(header[0]) and not second.is_unique):
        return False
    numbers = pd.to_numeric(first, errors="coerce")
    counted = (numbers.diff()[1:] == 1).all() or (len(first) >= 20 and (numbers % 1 == 0).all())
    return bool(counted or numbers.isna().all())
