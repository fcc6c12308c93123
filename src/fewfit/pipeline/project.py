"""Making a DVC project of the user's own, and switching a project's study."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from fewfit.errors import FewfitError, listing
from fewfit.files import free_backup, write_text
from fewfit.notices import notes_in
from fewfit.pipeline.commented import params_text
from fewfit.pipeline.git import is_in_git
from fewfit.pipeline.params import PARAMS, check_project
from fewfit.pipeline.presets import preset_config, presets
from fewfit.pipeline.template import TEMPLATE, machinery
from fewfit.report.ownership import check_dvc_outputs
from fewfit.study.config import StudyConfig, study_config

IGNORED = ["__pycache__/", "/results/", "/sweeps/", "/mlflow.db*", "/mlartifacts/", "/.fewfit/"]
DVC_FILES = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "__pycache__\n",
}


def describe_table(config: StudyConfig) -> tuple[StudyConfig, list[str]]:
    """Check that the study can start, and write down what the table shows about its columns."""
    from fewfit.study.load import load_rows  # these import pandas
    from fewfit.study.split import split_rows

    rows, _ = load_rows(config)
    split = split_rows(rows, config)
    schema, target = split.train.schema, rows.target
    used = {
        *schema.names,
        target.name,
        config.split.column,
        config.data.counts,
        config.data.weights,
    }
    found = {
        "target": target.name,
        "positive": target.positive,
        "categorical": schema.categorical,
        "exclude": [name for name in rows.frame.columns if name not in used],
        "id": next(iter(schema.identifiers), None),
    }
    return study_config(config.model_dump(), {"data": found}), notes_in(split.notices)


def _run(folder: Path, *command: str) -> None:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise FewfitError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")


def _data_files(source: Path, place: Path) -> dict[Path, Path]:
    """The table and, for an example, its credits."""
    credits = ["README.md", "LICENSE-dmba.txt"] if source.parent == TEMPLATE / "data" else []
    return {place: source} | {place.with_name(name): source.with_name(name) for name in credits}


def init_project(folder: Path, config: StudyConfig, table: Path) -> list[str]:
    """Returns what is left for the user to do."""
    if not shutil.which("git"):
        raise FewfitError("A DVC project needs git. Install it, or use fewfit run.")
    inside = table.resolve().is_relative_to(folder.resolve())
    place = table.resolve().relative_to(folder.resolve()) if inside else Path("data", table.name)
    config = study_config(config.model_dump(), {"data.path": place.as_posix()})
    texts = {"params.yaml": params_text(config), **DVC_FILES}
    examples = (path.relative_to(TEMPLATE) for path in TEMPLATE.glob("conf/*/*.yaml"))
    copies = {name: TEMPLATE / name for name in [*machinery(), *examples]} | (
        {} if inside else _data_files(table, place)
    )
    if taken := [name for name in [*map(Path, texts), *copies] if (folder / name).exists()]:
        raise FewfitError(
            f"{folder} already holds {listing(taken)}. Nothing was changed; choose another folder."
        )

    check_dvc_outputs(folder / "results")
    if (folder / "results/work").exists():
        raise FewfitError(
            f"{folder} holds results/work, which DVC would replace. Move that elsewhere."
        )

    for name, text in texts.items():
        write_text(folder / name, text)
    for target, source in copies.items():
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / target)
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write("\n".join(["", *IGNORED, ""]))
    in_repository = (folder / ".git").exists()
    if not in_repository:
        _run(folder, "git", "init", "--quiet")
    # DVC keeps the table, so that private rows stay out of git's history.
    if not is_in_git(folder, place):
        _run(folder, sys.executable, "-m", "dvc", "add", "--quiet", "--", place.as_posix())
    if in_repository:
        return ["Commit the new files when you are ready; `dvc exp run` needs a commit."]
    tracked = [*texts, *(str(path) for path in copies if path != place), ".gitignore"]
    tracked += [f"{place}.dvc", str(place.with_name(".gitignore"))]
    _run(folder, "git", "--literal-pathspecs", "add", "--", *tracked)
    try:
        _run(folder, "git", "commit", "--quiet", "--message", "Start a fewfit study")
    except FewfitError:
        return [
            "git could not commit. Set user.name and user.email, and commit; `dvc exp run` needs that."
        ]
    return []


def _is_text_of(preset: str, text: str) -> bool:
    try:
        return text == params_text(preset_config(preset, Path()))
    except FewfitError:  # a fault in one preset is no reason to refuse another
        return False


def use_study(name: str) -> Path | None:
    """Write a preset into params.yaml. Returns where the old file went, if it held edits."""
    check_project()
    here, backup = Path(), None
    config, current = preset_config(name, here), PARAMS.read_text(encoding="utf-8")
    if not any(_is_text_of(each, current) for each in presets(here)):
        backup = shutil.copyfile(PARAMS, free_backup(PARAMS))
    for place, source in _data_files(TEMPLATE / config.data.path, Path(config.data.path)).items():
        if source.exists() and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, place)
    write_text(PARAMS, params_text(config))
    return backup
