"""A Hydra multirun of the whole study. Results go to sweeps/, never to DVC's outputs.

python stages/sweep.py -m seed=1,2,3 methods.ga.popsize=20,50,100 'run=[ga]'
python stages/sweep.py -m sweep=seeds study=german_credit hydra/launcher=joblib
"""

import hydra
from omegaconf import DictConfig

from fewfit.pipeline.app import plain_values
from fewfit.sweep.jobs import launch_sweep, run_job


@hydra.main(config_path="../conf", config_name="multirun", version_base="1.3")
def main(config: DictConfig) -> None:
    run_job(plain_values(config))


if __name__ == "__main__":
    launch_sweep(main)
