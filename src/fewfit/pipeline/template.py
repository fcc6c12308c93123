"""The files that a project is made from, and the format that they have."""

import re
import sys
from pathlib import Path

from fewfit.errors import FewfitError
from fewfit.fingerprint import PACKAGE

# A wheel carries the template inside the package; an editable install uses the checkout.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").exists() else PACKAGE.parent.parent
# dvc.yaml states it, in the `meta` of its first stage. Format 1 stated none.
PROJECT_FORMAT = 2


def project_of_script() -> Path:
    """The folder whose `stages/` holds the running script."""
    return Path(sys.argv[0]).absolute().parent.parent


def machinery() -> list[Path]:
    """The files that run a project, by their place in it. The one that states the format is last."""
    files = [*TEMPLATE.glob("stages/*.py"), *TEMPLATE.glob("conf/*.yaml")]
    return [path.relative_to(TEMPLATE) for path in [*sorted(files), TEMPLATE / "dvc.yaml"]]


def format_of(project: Path) -> int:
    stated = re.search(rb"fewfit_format: *(\d+)", (project / "dvc.yaml").read_bytes())
    if stated and int(stated[1]) > PROJECT_FORMAT:
        raise FewfitError("A later version of fewfit made this project. Install that version.")
    return int(stated[1]) if stated else 1


def require_current(project: Path) -> None:
    if (project / "dvc.yaml").is_file() and format_of(project) < PROJECT_FORMAT:
        raise FewfitError(
            "An earlier version of fewfit made this project's scripts. Run `fewfit upgrade` in its "
            "folder. That keeps its settings, data, results and runs."
        )
