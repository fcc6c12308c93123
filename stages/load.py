"""Read the table and its target."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.study.load import load_rows


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    rows, data_hash = load_rows(config)
    work.save_rows(rows, data_hash)


if __name__ == "__main__":
    launch(main)
