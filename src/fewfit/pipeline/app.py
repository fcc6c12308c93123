"""What every Hydra script in `stages/` shares. Import it first: it prepares the process for NumPy.

Users' projects hold copies of those scripts, so what they call changes only with `PROJECT_FORMAT`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from fewfit.pipeline.template import project_of_script, require_current
from fewfit.terminal import prepare_process, without_tracebacks

prepare_process()
with without_tracebacks():
    require_current(project_of_script())

from fewfit.pipeline import work  # noqa: E402
from fewfit.pipeline.params import read_params  # noqa: E402
from fewfit.study.config import StudyConfig, study_config  # noqa: E402
from fewfit.study.workers import one_blas_thread  # noqa: E402

__all__ = ["StudyConfig", "launch", "plain_values", "stage", "work"]


def register_study(name: str, config: StudyConfig) -> None:
    """Every key is there, so that any can be overridden without Hydra's `+`."""
    values = config.model_dump()
    # OmegaConf cannot merge a mapping into a list, and this may become either.
    values["data"]["missing"] = values["data"]["missing"] or None
    ConfigStore.instance().store(name, values, group="study", package="_global_")


def plain_values(config: DictConfig) -> dict[str, Any]:
    """Users' text is never interpolated."""
    values: Any = OmegaConf.to_container(config)
    return dict(values)


def stage(function: Callable[..., None]) -> Callable[[DictConfig], None]:
    """Hand the function validated settings and, if the command names one, its method."""

    @wraps(function)
    def task(config: DictConfig) -> None:
        values = plain_values(config)
        method = values.pop("method")
        with without_tracebacks(), one_blas_thread():
            function(study_config(values), *[method] * (method is not None))

    return task


def launch(main: Callable[[], None]) -> None:
    """Run a Hydra app with `params.yaml` as its study."""
    with without_tracebacks():
        register_study("params", study_config(read_params()))
        main()
