"""Reading YAML settings as DVC does, so that `yes`, `no` and `on` stay words."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import SafeConstructor

from fewfit.errors import FewfitError

# Always the working directory's: under `dvc exp run --temp`, DVC_ROOT is another workspace.
PARAMS = Path("params.yaml")
RESULTS = Path("results")
_SCIENTIFIC = re.compile(r"[-+]?([\d.]+(e[-+]?|E[-+])\d+|\.(?i:inf|nan))")


class _KeepingSpellings(SafeConstructor):
    """`042`, `1.10`, `1_2` and dates may be labels, so they stay text. A numeric setting reads them."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        value = super().construct_object(node, deep)
        if isinstance(value, date):
            return node.value
        respelled = type(value) in (int, float) and node.value != str(value)
        return node.value if respelled and not _SCIENTIFIC.fullmatch(node.value) else value


def parse_yaml(source: str | Path, what: str) -> Any:
    yaml = YAML(typ="safe")
    yaml.Constructor = _KeepingSpellings
    try:
        return yaml.load(source)
    except YAMLError as error:
        raise FewfitError(f"{what} is not valid YAML: {error}") from None


def check_project(path: Path = PARAMS) -> None:
    if not path.exists():
        raise FewfitError(
            f"There is no {path} here. Go to a project's folder, or make one with fewfit init."
        )


def read_params(path: Path = PARAMS) -> dict[str, Any]:
    check_project(path)
    values = parse_yaml(path, str(path))
    if not isinstance(values, dict):
        raise FewfitError(f"{path} must hold settings, such as 'seed: 123'.")
    if "${" in str(values):
        raise FewfitError(f"{path} holds '${{...}}', which DVC cannot track. Write the value out.")
    return values


def parse_overrides(pairs: tuple[str, ...]) -> dict[str, Any]:
    """KEY=VALUE pairs. Values are YAML, which unlike Hydra's grammar takes any name unquoted."""
    overrides = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise FewfitError(f"'{pair}' is not of the form KEY=VALUE, such as resampling.folds=5.")
        overrides[key] = value if value in (",", "?", "-") else parse_yaml(value, f"'{pair}'")
    return overrides
