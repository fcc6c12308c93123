"""Whole studies against their stored results.

After a change that is meant to move a number, store them again:
FEWFIT_STORE_GOLDEN=1 uv run pytest tests/study/test_golden.py
"""

import gzip
import json
import os
from pathlib import Path

import pytest
from real_tables import SOURCES, load
from support import ROOT

import fewfit
from fewfit.methods import DEFAULT_RUN
from fewfit.pipeline.presets import preset_config

FOLDER = Path(__file__).with_name("golden")
ROWS_KEPT = 25
# The additive search ranks candidates in single precision, so processors may differ on a close call.
CLASSICAL = [name for name in DEFAULT_RUN if name != "additive"]
EXAMPLES = ["personal_loan", "german_credit", "universal_bank", "us_states", "toyota_corolla"]
REAL = {
    "credit_data": {
        "data": {"log": ["Amount"]},
        "resampling": {"kind": "bootstrap", "bootstraps": 4},
    },
    "SaratogaHouses": {
        "data": {"log": ["livingArea"], "force": ["heating"]},
        "resampling": {"folds": 4},
    },
}


def study_and_frame(name):
    if name in REAL:
        frame = load(SOURCES[name])
        return fewfit.compare(frame, "y", run=CLASSICAL, **REAL[name]), frame

    settings = preset_config(name).model_dump()
    settings["run"] = [each for each in settings["run"] if each not in ("additive", "scorecard")]
    frame = fewfit.read_table(ROOT / settings["data"]["path"])
    return fewfit.compare(frame, settings["data"]["target"], **settings), frame


def thinned(cells):
    return list(cells)[:: 1 + len(cells) // ROWS_KEPT]


def results_of(name):
    study, frame = study_and_frame(name)
    tables = study.findings.tables
    return {
        "summary": {
            k: v for k, v in study.summary.items() if k not in ("code", "versions", "data_hash")
        },
        "tables": {
            key: {column: thinned(tables[key][column]) for column in thinned(tables[key])}
            for key in tables
        },
        "predictions": {
            key: thinned(model.predict(frame).tolist()) for key, model in study.models.items()
        },
    }


def differences(stored, found, where=""):
    """Keys may have been added since."""
    if isinstance(stored, dict) and isinstance(found, dict):
        for key, value in stored.items():
            yield from differences(value, found.get(key, "(absent)"), f"{where}/{key}")
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        for place, pair in enumerate(zip(stored, found, strict=True)):
            yield from differences(*pair, f"{where}/{place}")
    elif found != (
        pytest.approx(stored, rel=1e-6, abs=1e-8) if isinstance(stored, float) else stored
    ):
        yield f"{where}: {stored!r} became {found!r}"


@pytest.mark.parametrize("name", [*EXAMPLES, *REAL])
def test_a_study_gives_its_stored_results(name):
    file, found = FOLDER / f"{name}.json.gz", results_of(name)
    if os.environ.get("FEWFIT_STORE_GOLDEN"):
        short = json.loads(json.dumps(found), parse_float=lambda text: float(f"{float(text):.9g}"))
        file.write_bytes(gzip.compress(json.dumps(short).encode(), mtime=0))
    assert list(differences(json.loads(gzip.decompress(file.read_bytes())), found))[:10] == []
