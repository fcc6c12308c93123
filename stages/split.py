"""Hold out the test rows, and decide from the training rows what each column is."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.study.split import split_rows


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    rows = work.load_rows()
    work.save_split(split_rows(rows, config))


if __name__ == "__main__":
    launch(main)
