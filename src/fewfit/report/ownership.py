"""Replacing a results folder's study as a whole, and never a file that fewfit did not write."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from fewfit.errors import FewfitError, listing
from fewfit.files import file_digest, read_json, write_json

# The digests of what fewfit has written under each name.
MANIFEST = ".fewfit-files.json"
# Written last and removed first, so that it is there only while the whole study is.
KEYSTONE = "summary.json"
FILES = (KEYSTONE, "summary.txt", "metrics.json", "report.html")
PLOTS = ("plots/comparison.csv", "plots/calibration.csv", "plots/roc.csv")
FOLDERS = ("models", "tables", "plots")
# What file managers leave, and what a write that was cut off does.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".partial")

Manifest = dict[str, list[str]]


def files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _manifest(folder: Path) -> Manifest:
    """Format 1 listed names alone, and under DVC nothing. Those files count as they stand."""
    try:
        if isinstance(listed := read_json(folder / MANIFEST), dict):
            return listed
    except (FileNotFoundError, ValueError):
        listed = _written_by_dvc(folder) if (folder / "work").is_dir() else []
    return {name: [file_digest(folder / name)] for name in listed if (folder / name).is_file()}


def _written_by_dvc(folder: Path) -> list[str]:
    """The names that the summary accounts for, as after `dvc pull` into a new clone."""
    try:
        summary = read_json(folder / KEYSTONE)
        methods = (
            [*summary["methods"], "recommended", *["final"] * ("final" in summary)]
            if summary["code"]
            else []
        )
    except (OSError, ValueError, KeyError, TypeError):
        return []
    if "tables" in summary:
        tables = [f"tables/{name}.csv" for name in summary["tables"]]
    else:
        tables = ["tables/*.csv", *(f"tables/{name}/*.csv" for name in methods)]
    patterns = [*FILES, *tables, *(f"models/{name}.json" for name in methods), *PLOTS]
    return [path.relative_to(folder).as_posix() for each in patterns for path in folder.glob(each)]


def _foreign(folder: Path, names: Iterable[str], manifest: Manifest) -> list[str]:
    paths = {name: folder / name for name in names if (folder / name).exists()}
    return sorted(
        name
        for name, path in paths.items()
        if not path.is_file() or file_digest(path) not in manifest.get(name, ())
    )


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse to write these names over files that are not fewfit's own, or that were edited."""
    _refuse(folder, _foreign(folder, names, _manifest(folder)))


def _refuse(folder: Path, taken: list[str]) -> None:
    if taken:
        raise FewfitError(
            f"{folder} holds {listing(taken)}, which fewfit did not write, or which was edited since. "
            "Nothing was replaced. Move that away, or choose another folder."
        )


def check_dvc_outputs(folder: Path) -> None:
    """DVC empties a stage's output folders before it runs, so they may hold nobody else's files."""
    inside = [f"{name}/{each}" for name in FOLDERS for each in files_in(folder / name)]
    # DVC restores earlier studies from its cache, so only names can be checked, not contents.
    own = {*_manifest(folder), *_written_by_dvc(folder)}
    strays = [name for name in [*FILES, *inside] if name not in own and not name.endswith(LITTER)]
    if strays := [name for name in strays if (folder / name).exists()]:
        raise FewfitError(
            f"{folder} holds {listing(strays)}, which fewfit did not write and DVC would delete. "
            "Move that elsewhere."
        )


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keep other processes from publishing here. It may be entered again."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.resolve() / ".fewfit.lock", is_singleton=True)


@contextmanager
def publishing(folder: Path, alongside: bool = False) -> Iterator[Path]:
    """Yield an empty folder, whose files then take the place of the earlier study's.

    With `alongside` they only join them, as those of one DVC stage do.
    """
    new, old = folder / ".fewfit-new", folder / ".fewfit-old"
    with locked(folder):
        _tidy(new, old)
        try:
            new.mkdir()
            yield new
            _swap(folder, new, old, alongside)
        finally:
            _tidy(new, old)


def _tidy(*folders: Path) -> None:
    for each in folders:
        shutil.rmtree(each, ignore_errors=True)


def _swap(folder: Path, new: Path, old: Path, alongside: bool) -> None:
    """All old files leave before any new one comes, and everything goes back if a move fails."""
    earlier = _manifest(folder)
    written = {name: [file_digest(new / name)] for name in files_in(new)}
    leaving = []
    if not alongside:
        foreign = _foreign(folder, earlier | written, earlier)
        _refuse(folder, [name for name in foreign if name in written])
        leaving = [name for name in earlier if name not in foreign]
    both = {
        name: sorted({*earlier.get(name, []), *written.get(name, [])}) for name in earlier | written
    }
    write_json(folder / MANIFEST, both)
    moves = [
        (folder / name, old / name)
        for name in sorted(leaving, key=lambda name: name != KEYSTONE)
        if (folder / name).exists()
    ]
    moves += [(new / name, folder / name) for name in sorted(written, key=KEYSTONE.__eq__)]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException as error:
        for source, target in reversed(done):
            target.replace(source)
        if isinstance(error, OSError):
            raise FewfitError(
                f"Cannot replace {error.filename}: {error.strerror}. Close it if it is open. The "
                "earlier results are unchanged."
            ) from None
        raise
    write_json(folder / MANIFEST, both if alongside else written)
    for emptied in {(folder / name).parent for name in leaving} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
