"""The studies in `conf/study`, composed by Hydra."""

from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from fewfit.errors import FewfitError, suggestion
from fewfit.pipeline.upgrade import TEMPLATE
from fewfit.study.config import StudyConfig, study_config


def register_study(name: str, config: StudyConfig) -> None:
    """Every key is there, so that any can be overridden without Hydra's `+`."""
    values = config.model_dump()
    # OmegaConf cannot merge a mapping into a list, and this may become either.
    values["data"]["missing"] = values["data"]["missing"] or None
    ConfigStore.instance().store(name, values, group="study", package="_global_")


def presets(project: Path = TEMPLATE) -> list[str]:
    """The example studies, and any that the project has added."""
    files = (path for root in (TEMPLATE, project) for path in root.glob("conf/study/*.yaml"))
    return sorted({path.stem for path in files})


def preset_config(name: str, project: Path = TEMPLATE) -> StudyConfig:
    if name not in presets(project):
        raise FewfitError(f"There is no study '{name}'. {suggestion(name, presets(project))}")
    register_study("library_defaults", StudyConfig())
    examples = {"searchpath": [f"file://{TEMPLATE / 'conf'}"]}
    ConfigStore.instance().store(
        "preset", {"defaults": [{"study@_global_": name}, "_self_"], "hydra": examples}
    )
    own = project / "conf" if (project / "conf").is_dir() else TEMPLATE / "conf"
    try:
        with initialize_config_dir(str(own.absolute()), version_base="1.3"):
            values: Any = OmegaConf.to_container(compose("preset"))
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = str(error).partition("\n\n")[0]
        raise FewfitError(f"Cannot compose the study '{name}': {reason}") from None
    return study_config(values)
