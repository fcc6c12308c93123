"""Exported queries against `predict`, on SQLite, DuckDB and a PostgreSQL server."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
from processes import fewfit as command
from processes import free_port, listening, started, wait_until
from support import ROOT

import fewfit

NAME = 'in"come; DROP TABLE x --'
LEVELS = ["O'Brien", 'say "hi"', "back\\slash", "서울", "Été", "100% ?"]


@pytest.fixture(scope="module")
def postgres():
    programs = [
        *Path("/usr/lib/postgresql").glob("*/bin/initdb"),
        *filter(None, [shutil.which("initdb")]),
    ]
    if not programs and not os.environ.get("CI"):
        pytest.skip("needs PostgreSQL's initdb")
    initdb, port = Path(programs[0]), free_port()
    # PostgreSQL refuses to run as root.
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "postgres")
        options = {
            "cwd": folder,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
            **user,
        }
        subprocess.run(
            [initdb, "-D", folder, "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            **options,
        )
        with started(
            initdb.with_name("postgres"),
            "-D",
            folder,
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            "",
            "-F",
            **options,
        ):
            wait_until(
                lambda: listening(port) and "ready" in Path(folder, "postmaster.pid").read_text()
            )
            with psycopg.connect(
                f"host=127.0.0.1 port={port} user=tests dbname=postgres", autocommit=True
            ) as connection:
                yield connection


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """The dialect, and a function that loads a frame as the table `inputs` and runs a query."""
    dialect = request.param
    connect = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect}.get(dialect)
    connection = connect(":memory:") if connect else request.getfixturevalue("postgres")

    def run(frame, query):
        types = {"f": "DOUBLE PRECISION", "i": "INTEGER"}
        columns = ", ".join(
            f'''"{name.replace('"', '""')}" {types.get(kind.kind, "TEXT")}'''
            for name, kind in frame.dtypes.items()
        )
        connection.execute("DROP TABLE IF EXISTS inputs")
        connection.execute(f"CREATE TABLE inputs ({columns})")
        row = ", ".join(["?" if connect else "%s"] * frame.shape[1])
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().ravel().tolist()
        connection.execute(
            "INSERT INTO inputs VALUES " + ", ".join([f"({row})"] * len(frame)), cells
        )
        cursor = connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    yield dialect, run
    if connect:
        connection.close()


@cache
def table(logistic):
    rng, rows = np.random.default_rng(0), 2500
    frame = pd.DataFrame({
        "id": np.arange(rows), NAME: rng.lognormal(10, 1, rows).round(2), "age": rng.integers(18, 80, rows),
        "ratio": rng.uniform(0, 1, rows).round(2), "stamp": 1e9 + rng.normal(size=rows),
        "town": rng.choice(LEVELS, rows), "grade": rng.integers(1, 4, rows),
        "gene": rng.choice(["AA", "Aa", "aa"], rows),
    })  # fmt: skip
    eta = (
        np.log(frame[NAME])
        - 10
        + 2 * np.sin(frame["age"] / 9) * (1 + 2 * frame["ratio"])
        + (frame["stamp"] - 1e9)
    )
    eta += (
        frame["town"].map(dict(zip(LEVELS, range(6), strict=True))) / 2
        - 1
        + 4 * (frame["grade"] == 2) * (frame["ratio"] - 0.2)
    )
    eta += (frame["gene"] == "Aa") * (1 + 2 * (frame["grade"] == 1)) + rng.logistic(size=rows) - 2
    frame.loc[::9, NAME], frame.loc[::13, "town"], frame.loc[:2, "town"], frame.loc[::17, "age"] = (
        None,
        None,
        "rare",
        -9,
    )
    frame.loc[frame["town"] == "서울", "gene"] = "AA"
    return frame.assign(y=np.where(eta > 0, "it's bad", "ok") if logistic else np.exp(eta / 5))


@cache
def model_of(method, logistic):
    settings = {
        "categorical": ["grade"],
        "missing": [-9, "unknown"],
        "log": [NAME, *["y"] * (not logistic and method != "lasso")],
    }
    settings |= {"positive": "it's bad"} if logistic else {}
    if method == "full":
        settings |= {
            "splines": ["age"],
            "interactions": [
                ["age", "ratio"],
                ["town", "gene"],
                [NAME, "grade"],
                ["gene", "ratio"],
            ],
        }
    settings |= {"min_level": 360} if method == "lasso" else {}
    return fewfit.select(table(logistic), "y", method, **settings).model


def new_rows(model):
    """Usual rows, then gaps, codes, new levels and spellings, far values, and every edge and knot."""
    usual = table(True).drop(columns="y")[:40]
    changes = [{name: None} for name in (NAME, "ratio", "town", "gene")]
    changes += [{"town": each} for each in ("new", "unknown", " o'brien ", "", "rare")]
    changes += [
        {"grade": 7},
        {"grade": -9},
        {"gene": "aA"},
        {"town": "서울", "gene": "aa"},
        {"age": 500},
        {NAME: 0},
        {NAME: 1e30},
        {"stamp": 1e9 - 2000},
    ]
    for term in model.encoding.terms:
        changes += [
            {term.name: edge}
            for edge in getattr(term, "edges", None) or ()
            if term.name != "age" or edge % 1 == 0
        ]
    rows = [
        usual.iloc[[index % 40]].to_dict("records")[0] | change
        for index, change in enumerate(changes)
    ]
    frame = pd.DataFrame([*usual.to_dict("records"), *rows]).astype({"age": int})
    return frame.assign(id=np.arange(len(frame)), decision="kept")


@pytest.mark.parametrize(
    ("method", "logistic"),
    [
        ("scorecard", True),
        ("pca", True),
        *((name, each) for name in ("full", "lasso", "additive") for each in (True, False)),
    ],
)
def test_the_query_equals_predict(method, logistic, database):
    (dialect, run), model = database, model_of(method, logistic)
    frame = new_rows(model)
    if logistic:  # a cutoff that one row meets exactly
        model = replace(model, cutoff=float(model.predict(frame)[5]))
    found = run(frame, model.to_sql("inputs", dialect, keep=["decision"])).sort_values(
        "id", ignore_index=True
    )
    pd.testing.assert_frame_equal(
        found, model.score(frame, keep=["decision"]), check_dtype=False, rtol=1e-9, atol=1e-12
    )


def test_those_models_have_every_kind_of_term_and_of_pair():
    from fewfit.design.terms import KINDS

    terms = [
        term
        for method in ("scorecard", "full", "additive")
        for term in model_of(method, method != "additive").encoding.terms
    ]
    assert {term.kind for term in terms} == set(KINDS)
    pairs = {
        tuple(sorted(side.kind for side in term.sides)) for term in terms if term.kind == "pair"
    }
    assert pairs == {("line", "line"), ("levels", "line"), ("levels", "levels")}


def test_a_model_of_format_1_and_an_empty_one(database):
    dialect, run = database
    frame = fewfit.read_table(ROOT / "data/german_credit.csv")[:50]
    empty = fewfit.select(frame, "good_bad", "forward", positive="bad", penalty=1e6).model
    for model in (fewfit.load_model(ROOT / "tests/fixtures/model_format_1.json"), empty):
        found = run(frame, model.to_sql("inputs", dialect))
        assert found["row"].tolist() == list(range(1, 51))
        assert found["probability"].tolist() == pytest.approx(model.predict(frame), rel=1e-9)


def test_columns_as_databases_type_them(database):
    (dialect, run), rng = database, np.random.default_rng(0)
    frame = pd.DataFrame({
        "owner": rng.choice(["yes", "no"], 60), "flag": rng.integers(2, size=60),
        "rate": rng.choice([1.5, 2, 10], 60),
        "job": rng.choice(["Self  employed", "clerk\N{NO-BREAK SPACE}", "#N/A"], 60),
        "y": rng.normal(size=60),
    })  # fmt: skip
    model = fewfit.select(frame, "y", "full", categorical=["rate"]).model
    owner = "owner" if dialect == "sqlite" else "owner = 'yes'"
    typed = f"SELECT {owner} AS owner, flag = 1 AS flag, CAST(rate AS DECIMAL(6, 2)) AS rate, job FROM inputs"
    found = run(
        frame,
        model.to_sql("typed", dialect)
        .replace("WITH ", f"WITH typed AS ({typed}), ", 1)
        .replace('"inputs"', "cleaned"),
    )
    assert found["prediction"].tolist() == pytest.approx(model.predict(frame), rel=1e-9)


def test_sqlite_takes_words_among_numbers_for_gaps_and_misses_no_column():
    model, frame = model_of("lasso", True), new_rows(model_of("lasso", True))[:2]
    with sqlite3.connect(":memory:") as connection:
        frame.assign(ratio=["", "NA"]).to_sql("inputs", connection)
        found = pd.read_sql(model.to_sql("inputs", "sqlite"), connection)
        assert found["probability"].tolist() == pytest.approx(
            model.predict(frame.assign(ratio=None))
        )
        frame.drop(columns="ratio").to_sql("other", connection)
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            connection.execute(model.to_sql("main.other", "sqlite"))


def test_what_cannot_be_exported_is_named(here):
    fewfit.select(table(False)[:100], "y", "isomap", penalty=0).model.save("isomap.json")
    model_of("lasso", True).save("lasso.json")
    for model, options, message in (
        ("isomap.json", [], "which SQL cannot do"),
        ("lasso.json", ["--dialect", "postgrs"], "Did you mean 'postgres'"),
        ("lasso.json", ["--table", "a..b"], "not a table's name"),
        ("lasso.json", ["--out", "lasso.json"], "must end in .sql"),
    ):
        assert message in command(
            "export", model, "--dialect", "sqlite", "--table", "t", *options, fails=True
        )
