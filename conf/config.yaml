# The DVC stages' Hydra config. Every value comes from params.yaml, registered as study/params.
defaults:
  - study: params
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

method: null  # the entry of `methods` that stages/select_method.py runs

hydra:
  output_subdir: null
  run:
    dir: .
