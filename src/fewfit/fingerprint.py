"""Digests of the installed source, so that no cached result outlives the code that made it.

Each covers some modules and all that they import, as far as their text shows.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"from fewfit([\w.]*) import (\([^)]*\)|.*)")


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


@cache
def _files() -> dict[str, Path]:
    """By module, with "" for the package itself."""
    found = {}
    for folder, _, names in os.walk(PACKAGE):
        parts = Path(folder).relative_to(PACKAGE).parts
        for name in (name for name in names if name.endswith(".py")):
            module = parts if name == "__init__.py" else (*parts, name.removesuffix(".py"))
            found[".".join(module)] = Path(folder, name)
    return found


def _file_of(module: str) -> Path | None:
    return _files().get(module.lstrip("."))


@cache
def _used_by(file: Path) -> set[Path]:
    if file.suffix != ".py":
        return set()
    # The package's own `__init__` names every public module, but loads none.
    found = set[Path | None](file.parent.glob("templates/*"))
    for module, names in _IMPORT.findall(_source(file)) if file != PACKAGE / "__init__.py" else ():
        inner = (module + b"." + name for name in re.findall(rb"\b[a-z_]+\b", names))
        found |= {_file_of(each.decode()) for each in (module, *inner)}
    return {each for each in found if each}


def _digest(modules: Iterable[str]) -> str:
    files, new = set[Path](), {file for module in modules if (file := _file_of(module))}
    while new:
        files |= new
        new = set().union(*map(_used_by, new)) - files
    ordered = sorted(files, key=Path.as_posix)
    return hashlib.sha256(b"\0".join(map(_source, ordered))).hexdigest()[:16]


@cache
def code_digests() -> dict[str, str]:
    """`core` feeds the stages up to selection, `kind.<name>` one kind of method, `assess` the rest."""
    core = ["pipeline.app", "study.load", "study.split", "study.select"]
    kinds = sorted(path.stem for path in PACKAGE.glob("methods/[!_]*.py"))
    return {
        "core": _digest(core),
        "assess": _digest(
            [*core, "study.whole", "report.publish", "tracking.delivery", "tracking.fewfit_loader"]
        ),
        **{f"kind.{kind}": _digest([*core, f"methods.{kind}"]) for kind in kinds},
    }
