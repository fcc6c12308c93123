"""Files as people save them, and tables with awkward contents."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from files_as_saved import read
from processes import fewfit as command
from support import study, synthetic

import fewfit
from fewfit import FewfitError, limits

CLEAN = pd.DataFrame({
    "name": ["Müller", "Café, Bar", "Ng", "O'Hara"],
    "income": [1200.5, 35000.25, 980.0, 1234567.75],
    "age": [31, 45, 52, 28],
})  # fmt: skip
KOREAN = pd.DataFrame(
    {"지역": ["서울", "부산", "대구", "서울"], "소득 (만원)": [1.5, 2.5, 3.5, 4.5]}
)
CSV = CLEAN.to_csv(index=False)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",")


FORMS = {
    "plain": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "decimal commas": EUROPEAN,
    "grouped decimal commas": EUROPEAN.replace("1200,5", "1.200,50").replace(
        "1234567", "1 234 567"
    ),
    "crlf and a mark": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "sep line": "sep=;\n" + EUROPEAN,
    "utf-16": CSV.encode("utf-16"),
    "windows-1252": CSV.encode("cp1252"),
    "currency": CSV.replace("1200.5", '"$1,200.50"').replace("980.0", "$980"),
    "padding": CSV.replace(",31", ",  31 ").replace("age", " age "),
    "titles": "Customer list\nas of March,,\n\n" + CSV,
    "blank rows": CSV.replace("\nNg", "\n\n,,\n  \nNg") + ",,\n\n",
    "a total": CSV + "\nTotal,1271748.5,156\n",
    "full-width digits": CSV.replace("31", "\uff13\uff11"),
    "empty columns": CSV.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_like_the_clean_file(form, tmp_path):
    pd.testing.assert_frame_equal(read(tmp_path, FORMS[form]), CLEAN)


def test_other_file_types(tmp_path):
    pd.testing.assert_frame_equal(
        read(tmp_path, gzip.compress(CSV.encode()), "table.csv.gz"), CLEAN
    )
    pd.testing.assert_frame_equal(read(tmp_path, CLEAN.to_parquet(), "table.parquet"), CLEAN)
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        CLEAN.to_excel(writer, sheet_name="first", index=False, startrow=2, startcol=1)
        writer.sheets["first"]["A1"] = "A title"
        KOREAN.to_excel(writer, sheet_name="둘째", index=False)
    pd.testing.assert_frame_equal(read(tmp_path, book.getvalue(), "table.xlsx"), CLEAN)
    pd.testing.assert_frame_equal(
        read(tmp_path, book.getvalue(), "table.xlsx", sheet="둘째"), KOREAN
    )
    with pytest.raises(FewfitError, match="Did you mean 'first'"):
        read(tmp_path, book.getvalue(), "table.xlsx", sheet="frist")


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "utf-16"])
def test_hangul(encoding, tmp_path):
    content = KOREAN.to_csv(index=False).encode(encoding)
    pd.testing.assert_frame_equal(read(tmp_path, content), KOREAN)
    pd.testing.assert_frame_equal(read(tmp_path, content, encoding=encoding), KOREAN)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Daë Rüvâ", "utf-8"),
        ("Müller", "cp1252"),
        ("€ café", "cp1252"),
        ("서울", "cp949"),
        ("남", "cp949"),
    ],
)
def test_one_foreign_word_among_many_numbers(word, encoding, tmp_path):
    frame = synthetic(0).assign(word=[word, "plain"] * 80)
    assert read(tmp_path, frame.to_csv(index=False).encode(encoding))["word"][0] == word


def test_a_guessed_legacy_encoding_is_named_and_can_be_overridden(tmp_path):
    content = "x,word\n1,20 °C\n".encode("cp1252")  # also valid CP949
    assert "set data.encoding" in read(tmp_path, content).attrs["notes"][0]
    assert read(tmp_path, content, encoding="cp1252")["word"][0] == "20 °C"


def test_percentages_missing_marks_and_codes(tmp_path):
    frame = read(
        tmp_path,
        "rate,x,plan,zip\n12%,NA,None,01234\n7.5 %,?,NA,99999\n,#N/A,Gold,00007\nN/A,.,,1\n1%,4,NA,2\n",
    )
    np.testing.assert_array_equal(frame["rate"], [0.12, 0.075, np.nan, np.nan, 0.01])
    np.testing.assert_array_equal(frame["x"], [np.nan] * 4 + [4])
    assert frame["plan"].fillna("").tolist() == ["None", "NA", "Gold", "", "NA"]
    assert frame["zip"][0] == "01234"
    assert frame.attrs["notes"] == ["Read 'rate' as percentages (12% is 0.12)."]


@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (";", ".")])
def test_an_ambiguous_mark_is_refused_until_something_settles_it(separator, mark, tmp_path):
    text = f"x|y\n1{mark}234|1\n2{mark}500|5\n7{mark}125|3\n3{mark}000|9\n".replace("|", separator)
    with pytest.raises(FewfitError, match=r"'x' could .* row 1 .* data\.decimal"):
        fewfit.select(read(tmp_path, text), "y", "full")
    assert read(tmp_path, text, decimal=mark)["x"][0] == 1.234
    other = "." if mark == "," else ","
    assert read(tmp_path, text.replace("9\n", f"9{other}5\n"))["x"][0] == 1234


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "share the name 'a'"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "'3,4,5'"),
        ("a,b\n1,2,3\n4,5,6\n", "2 names for 3 columns"),
    ],
)
def test_broken_files_are_named(content, message, tmp_path):
    with pytest.raises(FewfitError, match=f"table.csv.*{message}"):
        read(tmp_path, content)


def test_tables_past_the_limit_are_refused(tmp_path, monkeypatch):
    with pytest.raises(FewfitError, match="limits are 10,000 columns"):
        read(tmp_path, (",".join(map(str, range(10_001))) + "\n") * 2)
    monkeypatch.setattr(limits, "MOST_CELLS", 1500)
    with pytest.raises(FewfitError, match="one column per level"):
        fewfit.select(synthetic(0, "categorical"), "y")


def with_cell(value, column="x1"):
    frame = synthetic(0).astype({column: object})
    frame.loc[4, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (with_cell("unknown"), {}, r"'x1' holds numbers, but not in row 5 \('unknown'\)"),
        (with_cell(np.inf), {}, "'x1' is infinite or beyond 1e.40 in row 5"),
        (synthetic(0).assign(y="a"), {}, r"has 1: a \(160\)"),
        (synthetic(0).assign(y=list("abcd") * 40), {}, r"has 4: a \(40\), b \(40\)"),
        (synthetic(0).assign(y=["good", "bad"] * 80), {}, "positive one, 'bad' or 'good'"),
        (synthetic(0).assign(y=[1, 2] * 80), {}, "positive one, '1' or '2'"),
        (synthetic(0), {"positive": "yes"}, "no class 'yes'"),
        (synthetic(0), {"exclude": ["x11"]}, "no column 'x11'. Did you mean 'x1'"),
        (synthetic(0), {"log": ["x1"]}, "'x1' has no logarithm in row"),
        (synthetic(0), {"criterion": "cp"}, "'cp' is for linear models"),
    ],
)
def test_faulty_contents_are_named(frame, options, message):
    with pytest.raises(FewfitError, match=message):
        fewfit.select(frame, "y", **options)


def test_spellings_of_a_label_are_one_label():
    frame = synthetic(0, "categorical")
    messy = frame.assign(y=np.where(frame["y"], ["Yes", "yes ", "YES", "Yes"] * 40, "no"))
    messy.loc[::3, "x1"] = " " + messy["x1"].str.upper()
    clean, found = (fewfit.select(table, "y", "full") for table in (frame, messy))
    assert found.model.target.positive == "Yes"
    assert (found.model.predict(frame) == clean.model.predict(messy)).all()


def test_what_is_dropped_or_filled_is_listed():
    frame = synthetic(0, "categorical").astype({"y": float})
    frame.loc[:1, "y"] = np.nan
    frame.loc[5:7, ["x0", "x1"]] = [-999, None]
    frame = frame.assign(
        customer=[f"C{row}" for row in range(160)],
        row=np.arange(160),
        joined=["2024-01-05", "2024-02-11"] * 80,
        one=1,
        twin=frame["x2"] * 3,
    )
    found = fewfit.select(frame, "y", "full", missing=[-999])
    notes = "\n".join(found.notes)
    for expected in (
        "Dropped 2 row(s) without 'y': 1, 2.",
        "'customer': it looks like an identifier",
        "'row': it looks like an identifier",
        "'joined': it holds dates",
        "Filled 3 missing training value(s) of 'x0' with the training median.",
        "of 'x1' with a level of their own.",
        "'one': it is constant",
        "'twin': it repeats 'x2'.",
    ):
        assert expected in notes
    assert "x1[missing]" in found.model.features
    assert found.model.encoding.terms[0].fill == frame["x0"][2:].replace(-999, np.nan).median()
    assert list(found.model.score(frame))[:4] == ["customer", "row", "probability", "decision"]
    dropping = fewfit.select(frame, "y", "full", missing=[-999], incomplete="drop")
    assert "Dropped 3 incomplete training row(s): 6, 7, 8." in dropping.notes
    assert "twin" in fewfit.select(frame, "y", "forward", force=["twin"]).terms


def test_doubtful_rows_are_flagged_when_scored():
    frame = synthetic(0, "categorical", logistic=False)
    frame.loc[:1, "x1"] = "rare"
    model = fewfit.select(frame, "y", "full").model
    new = frame.iloc[[10] * 5].assign(
        x1=["level 0", "new", "rare", "level 0", "level 0"], x0=[0, 0, 0, 99, None]
    )
    scores = model.score(new)
    assert [flag.split(",")[0] for flag in scores["flags"]] == [
        "", "x1: level not seen in training", "x1: level rare in training",
        "x0: far outside the training range", "x0: missing",
    ]  # fmt: skip
    average = model.predict(frame.iloc[[10] * 160].assign(x0=0, x1=frame["x1"].to_numpy())).mean()
    assert scores["prediction"].iloc[1] == pytest.approx(average)
    with pytest.raises(FewfitError, match="no column 'x3'"):
        model.predict(frame.drop(columns="x3"))


def test_a_single_row_keeps_its_codes_and_its_decimal_mark(here):
    frame = synthetic(0, logistic=False).round(2).assign(code=["01", "02", "X", "1.5"] * 40)
    frame.to_csv("all.csv", index=False, sep=";", decimal=",")
    model = fewfit.select(fewfit.read_table("all.csv"), "y", "full").model
    (here / "one.csv").write_text("code;x0;x1;x2;x3;x4;x5;x6\n2;1,234;0;0;0;0;0;0\n")
    row = pd.DataFrame({"code": ["02"], "x0": 1.234, **{f"x{i}": 0 for i in range(1, 7)}})
    assert model.predict(fewfit.read_table("one.csv")) == model.predict(row)


def test_formulas_stay_text_in_every_csv(here):
    frame = synthetic(0, "categorical").rename(columns={"x0": "=1+1", "x2": "@SUM(A1)"})
    frame.assign(who=[f"=cmd({row})" for row in range(160)]).to_csv("table.csv", index=False)
    command(
        "run",
        "table.csv",
        "--target",
        "y",
        "run=[full,exhaustive,lasso,pca]",
        "tracking.enabled=false",
    )
    command("predict", "results/models/full.json", "table.csv", "--out", "results/scores.csv")
    cells = {
        cell for path in here.glob("results/**/*.csv")
        for cell in pd.read_csv(path, dtype=str, header=None).fillna("").to_numpy().ravel()
    }  # fmt: skip
    assert {"'=1+1", "'=cmd(0)"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_a_few_codes_with_a_recurring_word_are_a_category():
    found = fewfit.select(study("german_credit").train, "good_bad", "full", positive="bad")
    assert "purpose[X]" in found.model.features
    assert "Read 'purpose' as a category: it holds a few numbers, and words." in found.notes
