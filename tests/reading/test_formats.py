"""Every format gives the same table, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from files_as_saved import loans, notes_of, read, rows_of, saved, workbook
from pandas.testing import assert_frame_equal

import fewfit
from fewfit import FewfitError

LOANS = loans()
CSV = LOANS.to_csv(index=False).encode()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(CSV)),
        ("t.csv.bz2", bz2.compress(CSV)),
        ("t.csv.xz", lzma.compress(CSV)),
        ("t.zip", zipped(**{"in/t.csv": CSV, "__MACOSX/._t.csv": b"\0"})),
        ("t.zip", zipped(**{"t.xlsx": workbook(S=rows_of(LOANS))})),
        ("t.parquet", LOANS.to_parquet()),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_packed_files(name, content, tmp_path):
    assert_frame_equal(read(tmp_path, content, name), LOANS)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta), ("xpt", pyreadstat.write_xport)],
)
def test_files_of_statistics_packages(suffix, write, tmp_path):
    frame = LOANS.rename(columns={"default": "bad"})
    write(frame, str(path := tmp_path / f"table.{suffix}"))
    assert_frame_equal(fewfit.read_table(path), frame)


def test_value_labels_and_declared_missing_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"smokes": [1, 2, 9, 1.0], "age": [30, 999, 90, 41.0]}),
        str(path := tmp_path / "survey.sav"),
        variable_value_labels={
            "smokes": {1: "yes", 2: "no", 9: "refused"},
            "age": {90: "90 or more"},
        },
        missing_ranges={"smokes": [9], "age": [999]},
    )
    frame = fewfit.read_table(path)
    assert frame["smokes"].fillna("").tolist() == ["yes", "no", "", "yes"]
    np.testing.assert_array_equal(frame["age"], [30, np.nan, 90, 41])
    assert "Read 'smokes' by the file's value labels." in notes_of(frame)


@pytest.mark.parametrize("decimal", [None, ",", "."])
def test_typed_numbers_never_pass_through_text(decimal, tmp_path):
    decimals = pd.DataFrame({"x": [Decimal("1.250"), Decimal("2.500")], "y": ["1,5", "2,25"]})
    assert read(tmp_path, decimals, "t.parquet", decimal=decimal)["x"].tolist() == [1.25, 2.5]
    mixed = [["x", "y"], [1.125, "1,5"], ["n/a", "2,5"], [2.375, "3,5"], ["7", "4,5"]]
    found = read(tmp_path, mixed, "t.xlsx", decimal=decimal)["x"]
    np.testing.assert_array_equal(found, [1.125, np.nan, 2.375, 7])


def test_long_whole_numbers_keep_their_digits(tmp_path):
    ids = pd.DataFrame(
        {"id": pd.array([2**60 + 1, None], "Int64"), "key": [Decimal(10**25 + 1)] * 2}
    )
    frame = read(tmp_path, ids, "t.parquet")
    assert (frame["id"][0], frame["key"][0]) == (2**60 + 1, str(10**25 + 1))


def test_nested_columns_are_left_out_unless_they_are_needed(tmp_path):
    nested = LOANS.assign(tags=[["a", "b"]] * len(LOANS), home=[{"town": "x"}] * len(LOANS))
    frame = read(tmp_path, nested, "t.parquet")
    study = fewfit.compare(frame, "default", run=["full"], exclude=["home"])
    assert "Left out 'tags': it holds lists, records or bytes." in study.summary["notes"]
    assert len(study.model.score(frame)) == len(LOANS)
    with pytest.raises(FewfitError, match="'tags' holds lists or records"):
        fewfit.select(frame, "default", force=["tags"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv.gz", gzip.compress(CSV)[:200], "damaged or cut short"),
        ("t.csv.gz", gzip.compress(CSV)[:40] + b"\xff" * 900, "damaged or cut short"),
        ("t.csv.gz", CSV, "damaged or cut short"),
        ("t.zip", zipped(a=CSV, b=CSV), r"holds 2 files \(a, b\)"),
        ("t.csv", workbook(S=rows_of(LOANS)), "usual ending"),
        ("t.sav", CSV, "Save it again"),
        ("t.xlsx", CSV, "Save it again"),
        ("t.parquet", CSV, "not a parquet file"),
        ("t.csv", b"a,b\n1," + b"x" * 2_000_000, "over the limit of 1,000,000 characters"),
        ("t.csv", b"a,b\n" + b"1,2\n" * 300 + b"1," + b"x" * 20_000_000, "over the limit"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_unreadable_files_name_the_cause(name, content, message, tmp_path):
    with pytest.raises(FewfitError, match=message):
        fewfit.read_table(saved(tmp_path, content, name))


def test_a_long_cell_within_the_limit(tmp_path):
    frame = LOANS.assign(essay=["word " * 50_000 + "end", *["x"] * (len(LOANS) - 1)])
    assert_frame_equal(read(tmp_path, frame), frame)
