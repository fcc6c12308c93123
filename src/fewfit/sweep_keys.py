"""Which keys a sweep varies, and which methods each of them reaches."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from fewfit.errors import FewfitError

# These decide where and whether a method runs, never what it finds.
INERT = ("compute", "tracking", "report", "run", "hydra", "sweep")


def _overrides(arguments: Sequence[str]) -> Iterator[Any]:
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    parser = OverridesParser.create()
    for argument in arguments:
        if "=" in argument and not argument.startswith("-"):
            with suppress(HydraException):  # Hydra reports it
                yield parser.parse_override(argument)


def fixed_keys(arguments: Sequence[str]) -> list[str]:
    """Those that a command line gives one value."""
    return [each.key_or_group for each in _overrides(arguments) if not each.is_sweep_override()]


def named_studies(arguments: Sequence[str]) -> list[str]:
    """The presets that a command line names one by one."""
    names: list[Any] = []
    for each in (each for each in _overrides(arguments) if each.key_or_group == "study"):
        value = each.value()
        names += getattr(value, "list", []) if each.is_sweep_override() else [value]
    if any(isinstance(name, int | float) for name in names):
        raise FewfitError("Hydra takes this study for a number. Quote it, as in \"study='2024'\".")
    if any(isinstance(name, list | dict) for name in names):
        raise FewfitError("A job has one study. To run several, write study=a,b without brackets.")
    return [getattr(name, "text", name) for name in names if name not in (None, "params")]


def reaches(key: str, method: str) -> bool:
    part, *rest = key.split(".")
    return part not in INERT and (part != "methods" or rest[:1] in ([], [method]))


def _short_key(key: str) -> str:
    """A method's own option needs no path."""
    return key.split(".", 2)[-1] if key.startswith("methods.") else key


def run_name(method: str, swept: Mapping[str, str]) -> str:
    values = [f"{_short_key(key)}={value}" for key, value in swept.items() if reaches(key, method)]
    return " ".join([method, *values])[:200]
