"""Digests of the installed source, so that no cached result outlives the code that made it."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent
# No selection stage runs any of this, so editing it reruns only the later stages.
AFTER_SELECTION = (
    "api.py", "assess/", "cli.py", "estimators.py", "report/", "tracking/", "sweep/",
    "pipeline/project.py", "model/score_files.py",
    "study/cutoff.py", "study/diagnose.py", "study/evaluate.py", "study/evidence.py", "study/judge.py",
    "study/wording.py",
)  # fmt: skip


@cache
def code_digests() -> dict[str, str]:
    """`core` feeds every stage; `kind.<name>` one kind of method; `assess` the later stages."""
    sources = {
        path.relative_to(PACKAGE).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for pattern in ("*.py", "*.html", "*.css")
        for path in PACKAGE.rglob(pattern)
        # Only a wheel holds the project template, and DVC watches a project's own copy of it.
        if not path.is_relative_to(PACKAGE / "template")
    }

    def digest(names: set[str]) -> str:
        return hashlib.sha256(b"\0".join(sources[name] for name in sorted(names))).hexdigest()[:16]

    def with_imported_methods(name: str) -> set[str]:
        imported = re.findall(rb"^from fewfit\.methods\.(\w+) import", sources[name], re.MULTILINE)
        return {name}.union(
            *(with_imported_methods(f"methods/{each.decode()}.py") for each in imported)
        )

    kinds = {name for name in sources if re.match(r"methods/[^_]", name)}
    later = {name for name in sources if name.startswith(AFTER_SELECTION)}
    core = sources.keys() - kinds - later - {"methods/_components.py", "methods/_steps.py"}
    digests = {
        f"kind.{Path(name).stem}": digest(core | with_imported_methods(name)) for name in kinds
    }
    return {"core": digest(core), "assess": digest(core | later), **dict(sorted(digests.items()))}
