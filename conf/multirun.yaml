# The Hydra config of stages/sweep.py. It starts from params.yaml, or from study=NAME.
defaults:
  - study: params
  - _self_
  - sweep: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

report: false  # true draws report.html for every job

hydra:
  mode: MULTIRUN
  output_subdir: null  # each job's summary.json holds its resolved config
  sweep:
    dir: sweeps/${oc.env:FEWFIT_SWEEP}
