"""Say what was found, and log it to MLflow unless that has it."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.tracking.delivery import track


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    print((work.RESULTS / "summary.txt").read_text(encoding="utf-8"))
    print(f"Report: {work.RESULTS / 'report.html'}")
    if config.tracking.enabled:
        print(track(work.RESULTS, config.tracking))


if __name__ == "__main__":
    launch(main)
