"""Run one method (method=NAME) on the training rows and on every resample, each scaled on its own."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.study.select import fit_methods


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig, method: str) -> None:
    train = work.load_dataset("train")
    work.save_runs(fit_methods(train, config, [method], progress=True))


if __name__ == "__main__":
    launch(main)
