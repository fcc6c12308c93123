"""What the scripts that take a step of the study share. Import it before anything that loads NumPy.

Users' projects hold copies of those scripts, so what they call changes only with `PROJECT_FORMAT`.
"""

import gc
from collections.abc import Callable
from functools import wraps

from omegaconf import DictConfig

from fewfit.pipeline.script import plain_values, register_values

# isort: split
from fewfit.errors import FewfitError
from fewfit.pipeline import work
from fewfit.pipeline.params import read_params
from fewfit.pipeline.template import project_of_script
from fewfit.study.config import StudyConfig, study_config
from fewfit.study.workers import one_blas_thread
from fewfit.terminal import without_tracebacks

__all__ = ["StudyConfig", "launch", "plain_values", "stage", "work"]


def register_study(name: str, config: StudyConfig) -> None:
    """Every key is there, so that any can be overridden without Hydra's `+`."""
    if (project_of_script() / (clash := f"conf/study/{name}.yaml")).exists():
        raise FewfitError(f"Rename {clash}: fewfit uses the name '{name}' itself.")
    values = config.model_dump()
    # OmegaConf cannot merge a mapping into a list, and this may become either.
    values["data"]["missing"] = values["data"]["missing"] or None
    register_values(name, values)


def stage(function: Callable[..., None]) -> Callable[[DictConfig], None]:
    """Hand the function validated settings and, if the command names one, its method."""

    @wraps(function)
    def task(config: DictConfig) -> None:
        values = plain_values(config)
        method = values.pop("method")
        if method is None:  # only a search runs long enough to leave much garbage
            gc.set_threshold(1_000_000)
        with without_tracebacks(), one_blas_thread():
            function(study_config(values), *[method] * (method is not None))

    return task


def launch(main: Callable[[], None]) -> None:
    """Run a Hydra app with `params.yaml` as its study."""
    gc.freeze()  # what the imports made is here to stay, so the collector need never scan it
    with without_tracebacks():
        register_study("params", study_config(read_params()))
        main()
