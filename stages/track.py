"""Say what was found, and log it to MLflow unless that has it."""

import hydra

from fewfit.pipeline.params import RESULTS
from fewfit.pipeline.script import launch_tracking, tracking_stage
from fewfit.study.tracking_options import TrackingSettings
from fewfit.tracking.delivery import track


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@tracking_stage
def main(tracking: TrackingSettings) -> None:
    print((RESULTS / "summary.txt").read_text(encoding="utf-8"))
    print(f"Report: {RESULTS / 'report.html'}")
    if tracking.enabled:
        print(track(RESULTS, tracking))


if __name__ == "__main__":
    launch_tracking(main)
