"""A small table of loans, and ways to save it."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd

import fewfit


def loans(rows=120):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({
        "loan_id": [f"L{1000 + row}" for row in range(rows)],
        "region": rng.choice(["East", "North", "South", "West"], rows),
        "age": rng.integers(20, 70, rows),
        "income": np.exp(rng.normal(8, 0.4, rows)).round(2),
        "ratio": rng.random(rows).round(2),
    })  # fmt: skip
    risk = 3 * frame["ratio"] - frame["age"] / 30 + rng.logistic(size=rows)
    return frame.assign(default=np.where(risk > 0, "yes", "no"))


def rows_of(frame):
    return [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def workbook(hidden=(), **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def as_csv(rows):
    stream, width = io.StringIO(), max(map(len, rows))
    csv.writer(stream).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return stream.getvalue()


def saved(folder, content, name="table.csv"):
    """`content` is text, bytes, a frame or a list of rows."""
    if isinstance(content, pd.DataFrame):
        content = content.to_parquet() if name.endswith("parquet") else rows_of(content)
    if isinstance(content, list):
        content = workbook(S=content) if name.endswith("xlsx") else as_csv(content)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def read(folder, content, name="table.csv", **options):
    return fewfit.read_table(saved(folder, content, name), **options)


def notes_of(frame):
    return " ".join(frame.attrs["notes"])
