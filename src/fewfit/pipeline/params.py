"""Reading YAML settings as DVC does, so that `yes`, `no` and `on` stay words."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from fewfit.errors import FewfitError

# Always the working directory's: under `dvc exp run --temp`, DVC_ROOT is another workspace.
PARAMS = Path("params.yaml")


def parse_yaml(source: str | Path, what: str) -> Any:
    try:
        return YAML(typ="safe").load(source)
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
