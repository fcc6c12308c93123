"""The files that a project is made from: example studies, and `params.yaml` with its comments."""

import ast
import inspect
import io
import itertools
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fewfit.errors import FewfitError, suggestion
from fewfit.fingerprint import PACKAGE
from fewfit.pipeline.params import read_params
from fewfit.settings import Settings
from fewfit.study.config import StudyConfig, study_config

# A wheel carries the template inside the package; an editable install uses the checkout.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parent.parent
HEADER = "# The current study. Edit it, then run `dvc repro`: only what an edit affects is rerun.\n"


def presets(project: Path = TEMPLATE) -> dict[str, Path]:
    """The example studies, and any that the project has added or changed."""
    return {
        path.stem: path
        for root in (TEMPLATE, project)
        for path in sorted(root.glob("conf/study/*.yaml"))
    }


def preset_config(name: str, project: Path = TEMPLATE) -> StudyConfig:
    known = presets(project)
    if name not in known:
        raise FewfitError(f"There is no study '{name}'. {suggestion(name, known)}")
    return study_config(
        {key: value for key, value in read_params(known[name]).items() if key != "defaults"}
    )


def _comments(kind: type[Settings]) -> dict[str, str]:
    """Each field's docstring. Pydantic can gather these too, but at a cost to every start."""
    found = {}
    for base in reversed([each for each in kind.__mro__ if issubclass(each, Settings)]):
        body = ast.parse(inspect.getsource(base)).body[0].body  # type: ignore[attr-defined]
        for field, text in itertools.pairwise(body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[ast.unparse(field.target)] = ast.literal_eval(text.value)
    return found


def _inline(value: Any) -> str:
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 10**9
    yaml.dump([value], stream)
    return stream.getvalue().strip()[1:-1]


def _lines(settings: Settings, indent: str = "") -> list[str]:
    comments, lines = _comments(type(settings)), []
    for key, value in settings:
        comment = f"  # {comments[key]}" if key in comments else ""
        lines += [""] * (not indent)
        if isinstance(value, Settings):
            lines += [f"{indent}{key}:", *_lines(value, indent + "  ")]
        elif isinstance(settings, StudyConfig) and key == "methods":
            lines.append(f"{key}:{comment}")
            for name in value:
                lines += [f"  {name}:", *_lines(settings.options(name), "    ")]
        else:
            entry = f"{indent}{key}: {_inline(value)}"
            lines.append(f"{entry:<28}{comment}".rstrip())
    return lines


def params_text(config: StudyConfig) -> str:
    return HEADER + "\n".join(_lines(config)) + "\n"
