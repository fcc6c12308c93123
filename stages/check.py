"""Validate the settings, guard the user's files, and fingerprint the code of each later stage."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage
from fewfit.pipeline.check import guard_files, write_code_digests


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    guard_files(config)
    write_code_digests(config)


if __name__ == "__main__":
    launch(main)
