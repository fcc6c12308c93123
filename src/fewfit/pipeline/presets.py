"""The studies in `conf/study`, composed by Hydra."""

from pathlib import Path
from typing import Any

from hydra import compose, initialize
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import ConfigCompositionException, HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fewfit.errors import FewfitError, suggestion
from fewfit.pipeline.params import read_params
from fewfit.pipeline.template import TEMPLATE, project_of_script
from fewfit.study.config import StudyConfig, study_config


def presets(project: Path = TEMPLATE) -> dict[str, Path]:
    """The example studies, and any that the project has added or changed."""
    return {
        path.stem: path
        for root in (TEMPLATE, project)
        for path in sorted(root.glob("conf/study/*.yaml"))
    }


class PresetSource(ConfigSource):
    """Hydra's group `study`, read as `params.yaml` is. Hydra's own reader takes `042` for 34."""

    @staticmethod
    def scheme() -> str:
        return "presets"

    def _file(self, config_path: str) -> Path | None:
        group, _, name = config_path.removesuffix(".yaml").partition("/")
        return presets(Path(self.path)).get(name) if group == "study" else None

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path)
        assert file is not None
        try:
            values = read_params(file)
        except FewfitError as error:  # Hydra prints its own errors without a traceback
            raise ConfigCompositionException(str(error)) from None
        # Without a base, a sweep could override only the keys that the preset names.
        bases = values.pop("defaults", ["library_defaults", "_self_"])
        if isinstance(bases, list):
            bases = [each if isinstance(each, dict) else str(each) for each in bases]
        config = OmegaConf.create({"defaults": bases, **values})
        return ConfigResult(self.provider, self.full_path(), config, {"package": "_global_"})

    def available(self) -> bool:
        return True

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        return config_path == "study"

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        wanted = self.is_group(config_path) and results_filter is not ObjectType.GROUP
        return sorted(presets(Path(self.path))) if wanted else []


class _PresetsFirst(SearchPathPlugin):
    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.prepend("fewfit", f"presets://{project_of_script()}")


def offer_presets() -> None:
    """Have this script's Hydra read `study=NAME` through `PresetSource`."""
    Plugins.instance().register(PresetSource)
    Plugins.instance().register(_PresetsFirst)


def composed(name: str, project: Path) -> dict[str, Any]:
    if name not in (known := presets(project)):
        raise FewfitError(f"There is no study '{name}'. {suggestion(name, known)}")
    Plugins.instance().register(PresetSource)
    root = {
        "defaults": [{"study": name}, "_self_"],
        "hydra": {"searchpath": [f"presets://{project}"]},
    }
    ConfigStore.instance().store("preset", root)
    ConfigStore.instance().store("library_defaults", {}, "study", "_global_")
    try:
        with initialize(None, version_base="1.3"):
            values: Any = OmegaConf.to_container(compose("preset"))
    except (HydraException, OmegaConfBaseException, RecursionError, TypeError, ValueError) as error:
        if isinstance(error.__context__, FewfitError):
            raise error.__context__ from None  # a file's own fault, with its line
        reason = "it builds on itself" if isinstance(error, RecursionError) else str(error)
        first, *rest = [line.strip() for line in reason.splitlines()] or [type(error).__name__]
        reason = " ".join([first, *rest[: first.endswith(":")]])
        raise FewfitError(f"Cannot compose the study '{name}': {reason}") from None
    return dict(values)


def preset_config(name: str, project: Path = TEMPLATE) -> StudyConfig:
    return study_config(composed(name, project))
