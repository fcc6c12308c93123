"""Bringing a project's own copies of the stage scripts up to date."""

import hashlib
import json
import shutil
from pathlib import Path

from fewfit.errors import FewfitError
from fewfit.files import free_backup, replacing
from fewfit.pipeline.template import PROJECT_FORMAT, TEMPLATE, format_of, machinery

# The digest of each file as a release shipped it, which tells an edited one from the rest.
SHIPPED = Path(__file__).with_name("shipped.json")
# Work files of format 1 that no stage writes now.
OUTDATED = ("scaling", "train_predictions", "test_predictions", "findings")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def upgrade_project(project: Path) -> list[str]:
    """Returns lines for the user. If it is cut off, running it again finishes it."""
    if not ((project / "dvc.yaml").is_file() and (project / "stages/select_method.py").is_file()):
        raise FewfitError(
            "There is no fewfit project here. Go to its folder, which holds dvc.yaml."
        )
    if format_of(project) == PROJECT_FORMAT:
        return ["This project is up to date."]
    shipped, lines = json.loads(SHIPPED.read_bytes()), []
    for stem in OUTDATED:
        (project / "results/work" / f"{stem}.npz").unlink(missing_ok=True)
    for name in machinery():
        own, new = project / name, TEMPLATE / name
        released = shipped.get(name.as_posix(), [])
        if own.exists() and (theirs := _digest(own)) != (ours := _digest(new)):
            if ours in released:
                continue  # it has not changed, so its edits can stay
            if theirs not in released:
                backup = shutil.copyfile(own, free_backup(own))
                lines.append(f"You had edited {name}. Copy what you need back from {backup}.")
        with replacing(own) as partial:
            shutil.copyfile(new, partial)
    others = [
        path for path in project.glob("stages/*.py") if path.relative_to(project) not in machinery()
    ]
    lines += [
        f"{path} is your own, and is unchanged. Write it as stages/load.py now is."
        for path in others
        if b"fewfit.pipeline" in path.read_bytes()
    ]
    return [*lines, "Upgraded stages/ and dvc.yaml. Run `dvc repro`, and commit the changes."]
