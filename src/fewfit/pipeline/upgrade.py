"""A project's own copies of the stage scripts, and bringing them up to date."""

import hashlib
import itertools
import json
import re
import shutil
from pathlib import Path

from fewfit.errors import FewfitError
from fewfit.files import replacing
from fewfit.fingerprint import PACKAGE

# A wheel carries the template inside the package; an editable install uses the checkout.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parent.parent
# dvc.yaml states it, in the `meta` of its first stage. Format 1 stated none.
PROJECT_FORMAT = 2
# The digest of each file as a release shipped it, which tells an edited one from the rest.
SHIPPED = Path(__file__).with_name("shipped.json")
# Work files of format 1 that no stage writes now.
OUTDATED = ("scaling", "train_predictions", "test_predictions", "findings")


def machinery() -> list[Path]:
    """The files that run a project, by their place in it. The one that states the format is last."""
    files = [*TEMPLATE.glob("stages/*.py"), *TEMPLATE.glob("conf/*.yaml")]
    return [path.relative_to(TEMPLATE) for path in [*sorted(files), TEMPLATE / "dvc.yaml"]]


def _format_of(project: Path) -> int:
    stated = re.search(rb"fewfit_format: *(\d+)", (project / "dvc.yaml").read_bytes())
    if stated and int(stated[1]) > PROJECT_FORMAT:
        raise FewfitError("A later version of fewfit made this project. Install that version.")
    return int(stated[1]) if stated else 1


def require_current(project: Path) -> None:
    if (project / "dvc.yaml").is_file() and _format_of(project) < PROJECT_FORMAT:
        raise FewfitError(
            "An earlier version of fewfit made this project's scripts. Run `fewfit upgrade` in its "
            "folder. That keeps its settings, data, results and runs."
        )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def free_backup(path: Path) -> Path:
    names = (
        path.with_name(f"{path.stem}.{count}{path.suffix}.bak") for count in itertools.count(1)
    )
    return next(name for name in names if not name.exists())


def upgrade_project(project: Path) -> list[str]:
    """Returns lines for the user. If it is cut off, running it again finishes it."""
    if not ((project / "dvc.yaml").is_file() and (project / "stages/select_method.py").is_file()):
        raise FewfitError(
            "There is no fewfit project here. Go to its folder, which holds dvc.yaml."
        )
    if _format_of(project) == PROJECT_FORMAT:
        return ["This project is up to date."]
    shipped, lines = json.loads(SHIPPED.read_bytes()), []
    for stem in OUTDATED:
        (project / "results/work" / f"{stem}.npz").unlink(missing_ok=True)
    for name in machinery():
        own, new = project / name, TEMPLATE / name
        if own.exists() and _digest(own) != _digest(new):
            if _digest(new) in (released := shipped.get(name.as_posix(), [])):
                continue  # it has not changed, so its edits can stay
            if _digest(own) not in released:
                backup = shutil.copyfile(own, free_backup(own))
                lines.append(f"You had edited {name}. Your version is kept as {backup}.")
        with replacing(own) as partial:
            shutil.copyfile(new, partial)
    return [*lines, "Upgraded stages/ and dvc.yaml. Run `dvc repro`, and commit the changes."]
