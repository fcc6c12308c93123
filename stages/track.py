"""Log the results to MLflow, unless it has them, and say what was found."""

from pathlib import Path

import hydra

from fewfit.pipeline.app import Values, launch, stage
from fewfit.tracking import Study, track


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: Values) -> None:
    results, tracking = Path("results"), config.get("tracking", {})
    print((results / "summary.txt").read_text(encoding="utf-8"))
    print(f"Report: {results / 'report.html'}")
    if tracking.get("enabled", True):
        print(track(Study(results, str(tracking.get("experiment", "fewfit")))))


if __name__ == "__main__":
    launch(main)
