"""Writing `params.yaml`, with a comment on each setting."""

import ast
import inspect
import io
import itertools
from typing import Any

from ruamel.yaml import YAML

from fewfit.settings import Settings
from fewfit.study.config import StudyConfig, study_config

HEADER = "# The current study. Edit it, then run `dvc repro`: only what an edit affects is rerun.\n"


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
                lines += [f"  {name}:", *_lines(value[name], "    ")]
        elif comment and isinstance(value, list | dict):
            # DVC turns these into blocks, and then garbles the file over a comment at the line's end.
            lines += [f"{indent}{comment.lstrip()}", f"{indent}{key}: {_inline(value)}"]
        else:
            entry = f"{indent}{key}: {_inline(value)}"
            lines.append(f"{entry:<28}{comment}".rstrip())
    return lines


def params_text(config: StudyConfig) -> str:
    """Defaults are validated too, so that equal settings give equal text."""
    return HEADER + "\n".join(_lines(study_config(config.model_dump()))) + "\n"
