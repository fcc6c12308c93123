"""Keeping a user's table out of git's history, unless they put it there."""

import re
import shutil
import subprocess
from pathlib import Path


def _status(folder: Path, *question: str | Path) -> int:
    return subprocess.run(["git", *question], cwd=folder, capture_output=True).returncode


def is_in_git(folder: Path, table: Path) -> bool:
    return not _status(folder, "--literal-pathspecs", "ls-files", "--error-unmatch", "--", table)


def keep_out_of_git(folder: Path, table: Path) -> str | None:
    """Make git ignore the table, and say so. `dvc exp run` commits every dependency that it can."""
    path = (folder / table).absolute()
    if not shutil.which("git") or not path.is_file() or is_in_git(folder, table):
        return None
    # Status 1 means not ignored. Anything else means ignored, or outside any repository.
    if _status(folder, "check-ignore", "-q", "--", path) != 1:
        return None
    with path.with_name(".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n/" + re.sub(r"([\[\]*?\\ ])", r"\\\1", path.name) + "\n")
    return (
        f"Added {table} to .gitignore, to keep its rows out of git. `dvc add` would version it, "
        "as `dvc exp run --temp` and `--queue` need."
    )
