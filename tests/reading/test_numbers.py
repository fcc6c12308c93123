"""Numbers as people write them."""

import numpy as np
import pandas as pd
import pytest
from files_as_saved import loans, read

import fewfit
from fewfit import FewfitError

LOANS = loans()


def values_of(cells, tmp_path, separator=",", **settings):
    """What a study makes of a column that opens with these cells and goes on 10, 11, 12 and so on."""
    column = [*cells, *map(str, range(10, 40))][:30]
    frame = pd.DataFrame({"x": column, "y": np.random.default_rng(0).random(30).round(1) * 10 // 1})
    frame = read(tmp_path, frame.astype({"y": int}).to_csv(index=False, sep=separator))
    found = fewfit.select(frame, "y", "full", **settings)
    return found.train.values[0, : len(cells)], " ".join(found.notes)


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["<0.3", "> 60", "≤2", "90+"], [0.3, 60, 2, 90], "a bound in place of a value"),
        ([" -   ", "$ -"], [0, 0], "a dash for zero"),
        (["-", "1,200.50", "(300.00)"], [0, 1200.5, -300], "a dash for zero"),
        (["2015.25 EUR", "EUR 7.5", "€3", "-€4"], [2015.25, 7.5, 3, -4], "amounts in €"),
        (["#DIV/0!", "#WERT!", "#N/A"], [np.nan] * 3, "Filled 3 missing"),
    ],
)
def test_forms_are_read_with_a_note(cells, values, note, tmp_path):
    found, notes = values_of(cells, tmp_path)
    np.testing.assert_array_equal(found, values)
    assert note in notes


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["33%", "5%", "0"],
            r"mixes percentages with bare numbers; see row 1 \('33%'\), row 2 \('5%'\)\.",
        ),
        (["5 EUR", "6 USD", "7 EUR"], r"mixes currencies; see row 2 \('6 USD'\)"),
        (["245,000", "950", "-"], "has a dash in row 3"),
        (["3.606 €", "376 €"], "could hold a decimal mark or a thousands separator in row 1"),
        (["3", "-"], r"has a dash in row 2 .* If that means zero"),
        (["1.5", "2.25", "3,5"], r"decimal mark '\.', which does not fit row 3"),
    ],
)
def test_doubtful_forms_are_refused_with_their_rows(cells, message, tmp_path):
    with pytest.raises(FewfitError, match=message):
        values_of(cells, tmp_path)


def test_grades_are_no_bounds_or_negatives():
    grades = [*map(str, range(1, 9)), "4+", "4-", "5+", "5-"]
    found = fewfit.select(LOANS.assign(grade=grades * 10), "default", "full")
    assert sorted(found.train.levels["grade"]) == sorted(grades)


def test_a_declared_code_wins_over_any_other_reading(tmp_path):
    found, _ = values_of([" -   ", "<5", "1,200.5"], tmp_path, missing=["-", "<5"])
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1200.5])


def test_every_faulty_column_is_named_at_once():
    frame = LOANS.astype({"age": object, "ratio": object})
    frame.loc[3:8, "age"], frame.loc[9, "ratio"] = list("abcdef"), "x"
    with pytest.raises(FewfitError, match=r"(?s)'age'.*row 6 \('c'\), 7, 8, 9\..*'ratio'.*row 10"):
        fewfit.select(frame, "default")


def test_thousandths_follow_the_column_that_proves_the_mark(tmp_path):
    assert read(tmp_path, "a;b\n1,234;1,5\n125;2,5\n3,125;3,25\n")["a"].tolist() == [
        1.234,
        125,
        3.125,
    ]
    assert read(tmp_path, 'a,b\n"1,234",1\n125,2\n"3,125",4\n')["a"].tolist() == [1234, 125, 3125]
    assert read(tmp_path, "a;b\n1,234;1\n125;2\n3,125;4\n")["a"].tolist() == [
        "1,234",
        "125",
        "3,125",
    ]


def test_a_declared_mark_always_wins(tmp_path):
    content = "a\tb\tc\n1.250\t0.5\t1\n2.500\t1.75\t5\n7.125\t3\t2\n9.000\t4\t9\n"
    assert read(tmp_path, content)["a"][0] == 1.25
    frame = read(tmp_path, content, decimal=",")
    assert frame["a"][0] == 1250
    with pytest.raises(FewfitError, match="'b' is read with the decimal mark ','"):
        fewfit.select(frame, "c")
    text = pd.DataFrame({"a": ["1,250", "950", "2,500", "100"], "y": [1, 5, 2, 9]})
    assert fewfit.select(text, "y", "full", decimal=",").train.values[0, 0] == 1.25


@pytest.mark.parametrize(
    "levels",
    [["<50", ">=50"], ["0", "1", "2", ">2"], ["0", "1", "2", "3+"], ["<18", "18-65", ">65"]],
)
def test_bands_stay_levels(levels):
    frame = LOANS.assign(band=levels * (len(LOANS) // len(levels)))
    assert sorted(fewfit.select(frame, "default", "full").train.levels["band"]) == sorted(levels)
