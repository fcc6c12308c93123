"""No row vanishes or appears unannounced."""

import numpy as np
import pandas as pd
import pytest
from files_as_saved import loans, notes_of, read, rows_of, workbook
from pandas.testing import assert_frame_equal
from real_tables import SOURCES, raw

import fewfit
from fewfit import FewfitError
from fewfit.data.observations import read_data
from fewfit.data.options import DataSettings

LOANS = loans()
HEADER, *ROWS = rows_of(LOANS)
NUMBERS = LOANS[["age", "income", "ratio"]]
SUMS, MEANS = NUMBERS.sum().round(2).tolist(), NUMBERS.mean().round(2).tolist()
EMPTY = [None] * 6
both_formats = pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])


def with_subtotals():
    rows = []
    for region, own in LOANS.groupby("region"):
        rows += [
            *rows_of(own)[1:],
            [None, f"{region} total", *own[list(NUMBERS)].sum().round(2), None],
        ]
    return [*rows, [None, "All", *SUMS, None]]


BODIES = {
    "a total in any language": ([*ROWS, ["Yhteensä", None, *SUMS, None]], "row 122 ('Yhteensä')"),
    "an unlabelled total": ([*ROWS, [None, None, *SUMS, None]], "summing up other rows"),
    "a total of one column": ([*ROWS, [None, None, None, SUMS[1], None, None]], "row 122"),
    "a total beside ratios": ([*ROWS, ["Total", None, 7.31, SUMS[1], 0.123, None]], "row 122"),
    "a total beside a count": ([*ROWS, ["Total", None, 120, SUMS[1], None, None]], "row 122"),
    "an average on top": ([["Mean", None, *MEANS, None], *ROWS], "row 2 ('Mean')"),
    "a total on top": ([["All", None, *SUMS, None], *ROWS], "row 2 ('All')"),
    "a total beside averages": ([*ROWS, ["∑", None, MEANS[0], SUMS[1], MEANS[2], None]], "row 122"),
    "a block of figures": (
        [*ROWS, EMPTY, ["Most", None, *NUMBERS.max(), None], ["Mean", None, *MEANS, None],
         ["Sum", None, *SUMS, None], ["Least", None, *NUMBERS.min(), None]],
        "Skipped 4 row(s) summing",
    ),
    "a total, then notes": (
        [*ROWS, ["Total", None, *SUMS, None], EMPTY, ["Source: ledger"], ["Confidential"]],
        "124 ('Source: ledger'), 125 ('Confidential')",
    ),
    "descriptions and units": (
        [["Loan", "Sales region", "Age", "Pay", "Debt to pay", "Defaulted?"],
         [None, None, "years", "EUR", "%", None], *ROWS],
        "Skipped 2 row(s) about the columns",
    ),
    "an unlabelled mean and deviation": (
        [*ROWS, [None, None, *MEANS, None], [None, None, *NUMBERS.std().round(2), None]],
        "Skipped 2 row(s) summing",
    ),
    "headings of sections": (
        [*ROWS[:40], ["Second quarter", *EMPTY[1:]], *ROWS[40:80],
         [None, "Q3 (provisional)", *EMPTY[2:]], *ROWS[80:]],
        "among the data: the file's row 42 ('Second quarter'), 83",
    ),
    "a second header": ([*ROWS[:50], HEADER, *ROWS[50:]], "repeating the header: the file's row 52"),
    "an empty row": ([*ROWS[:50], EMPTY, *ROWS[50:]], "1 empty row(s) of the file: 52."),
}  # fmt: skip


@both_formats
@pytest.mark.parametrize("case", BODIES)
def test_rows_that_hold_no_data_are_skipped_and_listed(case, name, tmp_path):
    body, note = BODIES[case]
    frame = read(tmp_path, [HEADER, *body], name)
    assert_frame_equal(frame, LOANS)
    assert note in notes_of(frame)


@both_formats
@pytest.mark.parametrize("order", [1, -1])
def test_subtotals_are_skipped(order, name, tmp_path):
    frame = read(tmp_path, [HEADER, *with_subtotals()[::order]], name)
    assert_frame_equal(frame.sort_values("loan_id", ignore_index=True), LOANS)
    assert "Skipped 5 row(s) summing up" in notes_of(frame)


@both_formats
@pytest.mark.parametrize("label", ["{} average", "{}"])
def test_averages_of_groups_are_skipped(label, name, tmp_path):
    rows = []
    for region, own in LOANS.groupby("region"):
        rows += [
            *rows_of(own)[1:],
            [None, label.format(region), *own[list(NUMBERS)].mean().round(2), None],
        ]
    frame = read(tmp_path, [HEADER, *rows, [None, "All", *MEANS, None]], name)
    assert_frame_equal(frame.sort_values("loan_id", ignore_index=True), LOANS)
    assert "Skipped 5 row(s) summing up" in notes_of(frame)


@both_formats
@pytest.mark.parametrize("title", [[], [["Branches", *EMPTY[1:]]]])
def test_a_second_table_is_refused(title, name, tmp_path):
    second = [
        ["branch", "city", "staff", "rent", None, None],
        *[[f"B{i}", "Leeds", i, 900 * i, None, None] for i in range(9)],
    ]
    with pytest.raises(
        FewfitError,
        match=f"second table seems to start in its row {123 + len(title)} .branch, city",
    ):
        read(tmp_path, [HEADER, *ROWS, EMPTY, *title, *second], name)


@both_formats
@pytest.mark.parametrize(
    "last",
    [
        ["L2000", "Average", 44, 3100.5, 0.5, "no"],
        ["L2000", "East", *MEANS, "no"],
        ["L2000", None, None, None, None, None],
        ["L2000", "unknown", "pending", "pending", "pending", "yes"],
        ["L2000", "Central", "NA", "NA", "NA", "no"],
    ],
)
def test_odd_rows_of_data_stay(last, name, tmp_path):
    assert len(read(tmp_path, [HEADER, last, *ROWS, last], name)) == len(LOANS) + 2


def test_nearly_empty_rows_of_data_stay(tmp_path):
    rng = np.random.default_rng(0)
    frame = LOANS.assign(loan_id=[rng.bytes(16).hex() for _ in ROWS], region="Ann Lee").astype(
        object
    )
    frame.iloc[10:50:5, 1:] = None
    frame.iloc[60] = [None, "Mary Jane Watson", *EMPTY[2:]]
    header, *rows = rows_of(frame)
    after_a_gap = [EMPTY, ["x", "Bo", *EMPTY[2:]]]
    assert len(read(tmp_path, [header, *rows[:80], *after_a_gap, *rows[80:]])) == len(LOANS) + 1
    table = [row[1:] for row in (HEADER, *ROWS, [None, None, *MEANS, "no"])]
    assert len(read(tmp_path, table)) == len(LOANS) + 1


def test_small_whole_numbers_do_not_add_up_by_chance(tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers([3, 1], [12, 4])
        frame = pd.DataFrame(rng.integers(rng.choice([2, 4, 10]), size=shape)).add_prefix("x")
        assert len(read(tmp_path, frame * rng.choice([1, 500]))) == len(frame)


def test_small_batches_of_round_amounts_keep_their_rows(tmp_path):
    rng = np.random.default_rng(0)
    for count in rng.integers(3, 8, 200):
        frame = pd.DataFrame({
            "amount": rng.integers(1, 7, count) * 500, "age": rng.integers(2, 7, count) * 10,
            "purpose": rng.choice(["car", "home", "study", "other"], count),
            "id": [f"L{row}" for row in range(count)],
        })  # fmt: skip
        assert len(read(tmp_path, frame.iloc[:, rng.integers(2) : rng.integers(3, 5)])) == count


@both_formats
def test_a_title_never_replaces_names(name, tmp_path):
    frame = read(
        tmp_path, [["Loans", "Q1", "Confidential", "Risk", "Page 1", None], HEADER, *ROWS], name
    )
    assert_frame_equal(frame, LOANS)
    assert "titles, above the header: the file's row 1 ('Loans')" in notes_of(frame)
    indexed = read(tmp_path, [["Loans", "Q1"], [None, *HEADER[1:]], *ROWS], name)
    assert list(indexed) == ["Unnamed: 0", *HEADER[1:]]


@pytest.mark.parametrize("table", SOURCES)
def test_real_tables_keep_every_row(table, tmp_path):
    frame = raw(SOURCES[table].place)
    for part in (frame[:1], frame[:4], frame[-30:], frame[:1500]):
        assert read(tmp_path, part.to_csv(index=False)).shape == part.shape


def test_short_lines_are_notes_at_the_foot_and_faults_elsewhere(tmp_path):
    lines = LOANS.to_csv(index=False).splitlines()
    frame = read(tmp_path, "\n".join([*lines, "", "Note: monthly, before tax", "(120 rows)"]))
    assert_frame_equal(frame, LOANS)
    with pytest.raises(FewfitError, match="6 fields, but row 11 has 1, 123 has 3"):
        read(tmp_path, "\n".join([*lines[:10], "page 2", *lines[10:], "L2000,East,41"]))


@pytest.mark.parametrize("column", ["region", "default"])
@pytest.mark.parametrize("closed", [None, '"again', 'six inches"'])
def test_a_stray_quote_is_refused_with_its_line(column, closed, tmp_path):
    frame = LOANS.copy()
    frame.loc[40, column] = '"called twice'
    frame.loc[42, column] = closed
    with pytest.raises(FewfitError, match="quote on line 42 is not closed"):
        read(tmp_path, frame.to_csv(index=False, quoting=3))


def test_cells_of_several_lines_are_no_stray_quotes(tmp_path):
    frame = LOANS[["age", "region"]].assign(
        region="Flat 2, High St,\nLeeds, West Yorks\nUK, Europe"
    )
    assert_frame_equal(read(tmp_path, frame), frame)


@both_formats
def test_a_header_of_two_rows(name, tmp_path):
    upper = ["loan_id", "region", "age", "Money", None, "default"]
    lower = [None, None, None, "income", "ratio", None]
    assert_frame_equal(read(tmp_path, [upper, lower, *ROWS], name), LOANS)
    above = [
        ["id", "2023", None, "2024", None],
        [None, "H1", "H2", "H1", "H2"],
        *[["a", 1, 2, 3, 4]] * 3,
    ]
    assert list(read(tmp_path, above, name)) == ["id", "2023 H1", "2023 H2", "2024 H1", "2024 H2"]


@both_formats
def test_a_missing_header_is_named_but_numbers_may_name_columns(name, tmp_path):
    for rows in (ROWS, rows_of(NUMBERS)[1:]):
        with pytest.raises(FewfitError, match="has no header"):
            read(tmp_path, rows, name)
    for names in ([0, 1, 2], [2010, 2015, 2020]):
        assert len(read(tmp_path, [names, *rows_of(NUMBERS)[1:]], name)) == len(LOANS)


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_row_names_as_r_writes_them(separator, tmp_path):
    frame = read(tmp_path, LOANS.to_csv(index_label=False, sep=separator, quoting=2))
    assert_frame_equal(frame.drop(columns="rownames"), LOANS)
    with pytest.raises(FewfitError, match="5 names for 6 columns"):
        read(tmp_path, LOANS.to_csv(index=False).replace(",default", ""))


def test_the_sheet_is_visible_has_the_target_and_is_named(tmp_path):
    legend = [["name", "meaning"], *([name, "something"] for name in HEADER)]
    book = workbook(
        ["Old"],
        Old=[HEADER, *ROWS[:9]],
        Cover=[["Loans"], ["By Risk"]],
        Legend=legend,
        Now=[HEADER, *ROWS],
    )
    (path := tmp_path / "book.xlsx").write_bytes(book)
    frame = read_data(DataSettings(path=str(path), target="default"))
    assert_frame_equal(frame, LOANS)
    assert "Read the sheet 'Now', not 'Old', 'Cover', 'Legend'." in notes_of(frame)
    assert list(fewfit.read_table(path)) == ["name", "meaning"]
    assert len(fewfit.read_table(path, sheet="Old")) == 9
