"""What each column is taken for, and what its labels are."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from files_as_saved import loans, read, saved
from processes import fewfit as command
from processes import summary
from real_tables import SOURCES, load

import fewfit
from fewfit import FewfitError
from fewfit.data.observations import read_data
from fewfit.data.options import DataSettings
from fewfit.data.value_labels import respelled
from fewfit.pipeline.params import parse_overrides
from fewfit.study.config import study_config

LOANS = loans()
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(RNG.integers(700, size=120), "D")


def fit(frame, **settings):
    return fewfit.select(frame, "default", "full", **settings)


def cycle(cells):
    return [cells[row % len(cells)] for row in range(len(LOANS))]


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("account_no", RNG.integers(10**7, 10**8, 120), "identifier"),
        ("x", RNG.integers(10**9, 10**10, 120), "identifier"),
        ("opened", DAYS.strftime("%Y%m%d").astype(int), "dates"),
        ("month", DAYS.strftime("%Y%m").astype(int), "dates"),
        ("opened", RNG.integers(44_000, 45_000, 120), "dates"),
        ("zip", cycle([10001, 94305, 60614]), "category"),
        ("branch", cycle(["0103", "2139", "0703"]), "category"),
        ("weight", [f"{kg} kg" for kg in range(50, 170)], "numbers with a unit"),
        ("blank", None, "is empty"),
        ("Customer No", RNG.permutation(9000)[:120] + 1000, "identifier"),
        ("platelet_number", RNG.integers(150_000, 450_000, 120), "number"),
        ("savings_account", RNG.integers(10**5, 10**7, 120), "number"),
        ("price", RNG.integers(10**4, 10**5, 120) * 10**4, "number"),
        ("turnover", np.exp(RNG.normal(17, 1, 120)).astype(int), "number"),
        ("claims_number", RNG.integers(9, size=120), "number"),
        ("month", cycle(["01", "02", "11"]), "number"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.parametrize("file", ["table.csv", "table.xlsx"])
def test_roles(name, cells, role, file, tmp_path):
    frame = read(tmp_path, LOANS.assign(**{name: cells}), file)
    found = fit(frame)
    if role in ("number", "category"):
        assert name in found.terms
        assert (name in found.model.schema.categorical) == (role == "category")
    else:
        assert any(note.startswith(f"Left out '{name}'") and role in note for note in found.notes)
    if role in ("identifier", "dates", "category"):
        assert name in fit(frame, numeric=[name]).model.features


@pytest.mark.parametrize("table", SOURCES)
def test_real_variables_are_all_candidates(table):
    frame = load(SOURCES[table])
    notes = fewfit.select(frame, "y", "forward", criterion="bic", penalty=1e9).notes
    assert not [
        note for note in notes if "identifier" in note or "dates" in note or "codes" in note
    ]


@pytest.mark.parametrize(
    "codes",
    [
        ["042", "0042", "42", "V58"],
        ["250.0", "250.00", "250.1", "250.10"],
        ["1", "1,000"],
        ["AA", "Aa", "aa"],
        ["AAA", "Aaa", "BB"],
        ["AB", "Ab", "aB", "ab"],
        ["A", "a", "B"],
    ],
)
def test_codes_keep_their_spelling(codes, tmp_path):
    path = saved(tmp_path, LOANS.assign(dx=cycle(codes)))
    assert fewfit.read_table(path)["dx"].nunique() == len(codes)
    frame = read_data(DataSettings(path=str(path), target="default", categorical=["dx"]))
    found = fit(frame, categorical=["dx"])
    assert sorted(found.train.levels["dx"]) == sorted(codes)
    assert not [note for note in found.notes if "Merged" in note]
    assert len(set(found.model.predict(frame[:1].loc[[0] * len(codes)].assign(dx=codes)))) == len(
        codes
    )


@pytest.mark.parametrize(
    ("spellings", "levels", "merge"),
    [
        (
            ["North", "north", "NORTH", "North", "South"],
            ["North", "South"],
            "'North' = 'north' = 'NORTH'",
        ),
        (["M", "M", "m", "F"], ["F", "M"], "'M' = 'm'"),
        (["PhD", "PhD", "phd", "BA"], ["BA", "PhD"], "'PhD' = 'phd'"),
        (["1", "1", "1.0", "2"], ["1", "2"], "'1' = '1.0'"),
    ],
)
def test_plain_respellings_are_merged_and_listed(spellings, levels, merge):
    found = fit(LOANS.assign(x=cycle(spellings)), categorical=["x"])
    assert found.train.levels["x"] == levels
    assert f"Merged spellings in 'x': {merge}." in found.notes


def test_failed_formulas_are_missing_among_words_too():
    found = fit(LOANS.assign(x=cycle(["a", "#N/A", "#sale!", "#REF!"])))
    assert found.train.levels["x"] == ["#sale!", "a", ""]


@pytest.mark.parametrize(
    "classes",
    [[0, 1, 9], [1, 2, 8, 9], [0, 1, -1], [0, 1, -99], [0, 1, -1, 77, 88, 99], [0, 1, 0.45]],
)
def test_codes_beside_two_classes_are_refused(classes):
    frame = LOANS.assign(default=[*classes[2:] * 2, *cycle(classes[:2])][:120])
    with pytest.raises(FewfitError, match=rf"{classes[-1]} \(2\).*data\.missing"):
        fit(frame)
    assert fit(frame, missing={"Default": classes[2:]}, positive=1).model.family.has_classes
    assert not fit(frame, numeric=["default"]).model.family.has_classes
    assert not fit(LOANS.assign(default=cycle([0, 1, 2]))).model.family.has_classes


def test_a_missing_code_spares_its_lookalikes():
    frame = LOANS.assign(
        gene=cycle(["AA", "Aa", "aa"]), dx=cycle(["009", "9", "V1", "9.0", "Unknown"])
    )
    levels = fit(frame, categorical=["dx"], missing=["aa", 9, "unknown"]).train.levels
    assert (levels["gene"], levels["dx"]) == (["AA", "Aa", ""], ["009", "V1", ""])


def test_missing_codes_by_column(here):
    frame = LOANS.assign(**{"is.smoker": cycle([0, 1, 9]), "visits": cycle([9, 2, 5, -1])})
    command(
        "run", saved(here, frame), "--target", "default", "run=[full]", "tracking.enabled=false",
        "split.kind=none", "data.missing={'*': -1}", "data.missing.is.smoker=9",
    )  # fmt: skip
    filled = [note for note in summary()["notes"] if note.startswith("Filled")]
    assert [note.split()[1] for note in filled] == ["40", "30"]
    flags = fewfit.load_model("results/models/full.json").score(frame)["flags"]
    assert flags[:4].str.split(":").str[0].tolist() == ["", "", "is.smoker", "visits"]
    with pytest.raises(FewfitError, match=r"data\.missing: the table has no column 'smokes'"):
        fit(frame, missing={"smokes": 9})


def test_labels_in_settings_keep_their_spelling():
    typed = ("data.target=1.10", "data.drop_rows=[042, 12E3, 7]", "cutoff.cost_fn=2.50")
    config = study_config(parse_overrides(typed))
    assert (config.data.target, config.data.drop_rows) == ("1.10", ["042", "12E3", "7"])
    assert config.cutoff.cost_fn == 2.5


def test_coefficients_have_distinct_names():
    frame = LOANS.rename(columns={"age": "region[South]", "ratio": "(Intercept)"})
    frame["plan"] = cycle(["basic", "missing", None])
    names = fit(frame).coefficients.index
    assert names.is_unique
    assert {"region[South] (2)", "(Intercept) (2)", "plan[missing] (2)"} <= set(names)


@pytest.mark.parametrize(
    "setting",
    [
        {"resampling": {"repeats": 10**9}},
        {"resampling": {"kind": "bootstrap", "bootstraps": 10**9}},
        {"compute": {"workers": 10**6}},
        {"methods": {"ga": {"generations": 10**12}}},
        {"methods": {"lasso": {"folds": 10**12}}},
        {"cutoff": {"cost_fn": 1e308}},
        {"seed": 10**30},
        {"split": {"train": 1e300}},
        {"split": {"kind": "rows", "rows": "1-99999999999999999999"}},
    ],
)
def test_absurd_settings_get_a_message(setting):
    with pytest.raises(FewfitError, match=next(iter(setting))):
        fewfit.compare(LOANS, "default", **setting)


def test_a_blank_category_of_the_target_is_no_class():
    answers = pd.Series(cycle(["no", "yes", "yes", "", "no", "no", "yes"]))
    as_text, as_categories = (
        fewfit.select(LOANS.assign(answer=own), "answer", "full").train
        for own in (answers, answers.astype("category"))
    )
    assert as_categories.row_numbers.tolist() == as_text.row_numbers.tolist()
    assert as_categories.y.tolist() == as_text.y.tolist()


@pytest.mark.parametrize("spelling", ["flag", "FLAG"])
def test_one_value_or_nothing_stays_a_number_if_declared(spelling):
    found = fit(LOANS.assign(flag=cycle([1, np.nan])), numeric=[spelling])
    assert "flag" not in found.train.levels


def test_a_study_leaves_out_arrow_lists():
    lists = pd.Series(cycle([[1, 2], [3]]), dtype=pd.ArrowDtype(pa.list_(pa.int64())))
    study = fewfit.compare(LOANS.assign(tags=lists), "default", run=["full"])
    assert "Left out 'tags': it holds lists, records or bytes." in study.summary["notes"]


def test_value_labels_replace_codes_whatever_the_column_is_called():
    frame = respelled(pd.DataFrame({"self": [1, 2]}), {"self": {"1": "poor", "2": "good"}})
    assert frame["self"].tolist() == ["poor", "good"]


@pytest.mark.parametrize(
    "form", ["{}e2", "{}.5E-1", "EUR {}", "{} kr.", "US${}", "{} zł", "({})", "{}%", "<{}"]
)
def test_letters_and_signs_of_numbers_do_not_make_a_category(form):
    frame = LOANS.assign(
        x=cycle([form.format(1), *(form.format(n).lstrip("<") for n in range(2, 30))])
    )
    assert "x" not in fit(frame).train.levels


def test_pandas_types_read_as_plain_ones():
    rng = np.random.default_rng(0)
    plain = pd.DataFrame({
        "v": rng.choice(["", "a", "b"], 200), "w": rng.choice(["p", "q", None], 200),
        "code": rng.choice([0.1, 0.2, 0.7], 200), "y": rng.choice(["yes", "no"], 200),
    })  # fmt: skip
    expected = fewfit.select(plain, "y", "full", categorical=["code"]).model
    for code in (plain["code"].astype("Float32"), pd.Categorical(plain["code"].astype("float32"))):
        typed = plain.assign(
            v=pd.Categorical(plain["v"]), code=code, y=pd.Categorical(plain["y"], ["yes", "no"]),
            w=pd.arrays.ArrowExtensionArray(pa.array(plain["w"]).cast(pa.string_view())),
        )  # fmt: skip
        found = fewfit.select(typed, "y", "full", categorical=["code"]).model
        assert found.features == expected.features
        assert found.predict(typed) == pytest.approx(expected.predict(plain))
    assert fewfit.compare(typed, "y", run=["full"]).recommended == "full"


@pytest.mark.parametrize("values", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("indices", [None, pa.uint8(), pa.uint32(), pa.int32()])
def test_text_from_polars_reads_as_plain_text(indices, values):
    def as_arrow(column):
        cells = pa.array(column.tolist(), from_pandas=True).dictionary_encode()
        if indices is None:
            return pd.arrays.ArrowExtensionArray(cells.dictionary_decode().cast(values))
        parts = cells.indices.cast(indices), cells.dictionary.cast(values)
        return pd.arrays.ArrowExtensionArray(pa.DictionaryArray.from_arrays(*parts))

    rng = np.random.default_rng(0)
    plain = pd.DataFrame(
        {"w": rng.choice(["p", "q", None], 200), "y": rng.choice(["yes", "no"], 200)}
    )
    typed = pd.DataFrame({name: as_arrow(column) for name, column in plain.items()})
    expected = fewfit.select(plain, "y", "full").model.predict(plain)
    assert fewfit.select(typed, "y", "full").model.predict(typed) == pytest.approx(expected)
    estimator = fewfit.FewfitClassifier(method="full").fit(typed[["w"]], typed["y"])
    assert estimator.predict_proba(typed[["w"]])[:, 1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("categories", "levels"),
    [
        (np.float32([0.2, 0.1, 0.5]), ["0.2", "0.1", "0.5"]),
        (["Low", "High", "low "], ["low", "High"]),
    ],
)
def test_a_categoricals_order_survives_respelling(categories, levels):
    codes = np.resize(np.uint8([2, 2, 1, 0, 2]), len(LOANS))
    ordered = pa.DictionaryArray.from_arrays(codes, pa.array(categories), ordered=True)
    for column in (
        pd.Categorical.from_codes(codes, categories),
        pd.arrays.ArrowExtensionArray(ordered),
    ):
        assert fit(LOANS.assign(x=column)).train.levels["x"] == levels
