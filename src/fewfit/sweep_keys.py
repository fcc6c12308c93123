"""Which keys a sweep varies, and which methods each of them reaches."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

# These decide where and whether a method runs, never what it finds.
INERT = ("compute", "tracking", "report", "run", "hydra", "sweep")


def fixed_keys(arguments: Sequence[str]) -> list[str]:
    """Those that a command line gives one value."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    found, parser = [], OverridesParser.create()
    for argument in arguments:
        if "=" in argument and not argument.startswith("-"):
            with suppress(HydraException):  # Hydra reports it
                override = parser.parse_override(argument)
                found += [override.key_or_group] * (not override.is_sweep_override())
    return found


def reaches(key: str, method: str) -> bool:
    part, *rest = key.split(".")
    return part not in INERT and (part != "methods" or rest[:1] in ([], [method]))


def _short_key(key: str) -> str:
    """A method's own option needs no path."""
    return key.split(".", 2)[-1] if key.startswith("methods.") else key


def run_name(method: str, swept: Mapping[str, str]) -> str:
    values = [f"{_short_key(key)}={value}" for key, value in swept.items() if reaches(key, method)]
    return " ".join([method, *values])[:200]
