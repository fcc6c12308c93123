"""The studies in `conf/study`, composed by Hydra."""

from pathlib import Path
from typing import Any

from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fewfit.errors import FewfitError, suggestion
from fewfit.pipeline.params import read_params
from fewfit.pipeline.template import TEMPLATE
from fewfit.study.config import StudyConfig, study_config

# Apart from `study`, where a sweep's Hydra looks.
GROUP = "presets"


def presets(project: Path = TEMPLATE) -> dict[str, Path]:
    """The example studies, and any that the project has added or changed."""
    return {
        path.stem: path
        for root in (TEMPLATE, project)
        for path in sorted(root.glob("conf/study/*.yaml"))
    }


def preset_config(name: str, project: Path = TEMPLATE) -> StudyConfig:
    """Hydra is handed the files already parsed, since it would read `042` as 34 and `no` as false."""
    known, store = presets(project), ConfigStore.instance()
    if name not in known:
        raise FewfitError(f"There is no study '{name}'. {suggestion(name, known)}")
    store.store("library_defaults", {}, GROUP, "_global_")
    store.store("preset", {"defaults": [{GROUP: name}]})
    try:
        waiting, stored = [name], set()
        while waiting:
            stored.add(each := waiting.pop())
            store.store(each, values := read_params(known[each]), GROUP, "_global_")
            waiting += [
                base
                for base in map(str, values.get("defaults", ()))
                if base in known.keys() - stored
            ]
        with initialize(None, version_base="1.3"):
            composed: Any = OmegaConf.to_container(compose("preset"))
    except (HydraException, OmegaConfBaseException, RecursionError, TypeError) as error:
        reason = "it builds on itself" if isinstance(error, RecursionError) else str(error)
        raise FewfitError(f"Cannot compose the study '{name}': {reason.splitlines()[0]}") from None
    return study_config(composed)


def refuse_misread_labels(file: Path) -> None:
    """A sweep's Hydra parses a preset's file itself."""
    loaded: Any = OmegaConf.to_container(OmegaConf.load(file))
    meant, read = (
        study_config({"data.target": "y"}, {"data": each.get("data", {})}).data
        for each in (read_params(file), loaded)
    )
    for (key, own), (_, other) in zip(meant, read, strict=True):
        if own != other:
            raise FewfitError(
                f"{file}: Hydra reads data.{key} as {other}, not {own}. Put it in quotes."
            )
