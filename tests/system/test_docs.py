"""The manual says what the code does."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
from processes import LOAN, finished, logged, run, summary
from support import ROOT

from fewfit.methods import DEFAULT_METHODS
from fewfit.study.config import StudyConfig


def python_blocks(page):
    return re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S
    )


def test_every_setting_is_in_the_reference():
    page, values = (ROOT / "docs/config.md").read_text(encoding="utf-8"), StudyConfig().model_dump()
    keys = {key for options in values.pop("methods").values() for key in options} | set(
        DEFAULT_METHODS
    )
    for part, inner in values.items():
        keys |= {f"{part}.{key}" for key in inner} if isinstance(inner, dict) else {part}
    assert set(re.findall(r"^\| `([\w.]+)` \|", page, re.M)) == keys - {"kind"}


def test_the_tutorials_python_runs(here):
    shutil.copytree(ROOT / "data", "data")
    names = {}
    for block in python_blocks("tutorial.md"):
        exec(block, names)
    assert "checking" in names["chosen"].terms
    assert Path("credit/report.html").exists()


def test_the_credit_page_runs_from_top_to_bottom(here):
    shutil.copytree(ROOT / "data", "data")
    page, names = (ROOT / "docs/credit.md").read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        exec(block, names) if language == "python" else run("bash", "-e", "-c", block)
    scores = pd.read_csv("scores.csv")
    assert [row[2:4] for row in names["rows"]] == list(
        zip(scores["decision"], scores["points"], strict=True)
    )
    assert 0.5 < (scores["decision"] == "good").mean() < 0.7
    assert pd.read_csv("credit/tables/final/card.csv")["variable"].nunique() == len(
        names["model"].terms
    )
    found = json.loads(Path("january/validation.json").read_text(encoding="utf-8"))
    assert found["verdict"] == "stable" and found["metrics"]["auc"] > 0.7
    assert logged() == finished("scorecard", "validate next_month.csv")
    assert len(list(Path("mlartifacts").glob("*/artifacts/final/MLmodel"))) == 1


def test_the_recipe_adds_a_method_with_one_file(here):
    (recipe,) = python_blocks("architecture.md")
    Path("strongest.py").write_text(recipe, encoding="utf-8")
    # Extending the package's search path stands in for saving the file inside it.
    code = (
        "import pkgutil, fewfit.cli, fewfit.methods as m; m.__path__.append('.');"
        "m.KINDS[:] = [each.name for each in pkgutil.iter_modules(m.__path__)]; fewfit.cli.main()"
    )
    settings = ["run=[strongest]", "methods.strongest.count=2", "tracking.enabled=false"]
    run("python", "-c", code, "run", *LOAN, *settings)
    assert summary()["methods"]["strongest"]["terms"] == ["Income", "CCAvg"]
