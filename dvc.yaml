# The study, stage by stage. Each stage depends on a digest of just the code that it runs.
stages:
  # Always runs, because DVC cannot watch installed code. Unchanged digests rerun nothing.
  check:
    cmd: python stages/check.py
    always_changed: true
    outs: [results/work/code]
    meta: {fewfit_format: 2}  # `fewfit upgrade` brings an earlier project up to date

  load:
    cmd: python stages/load.py
    deps: [stages/load.py, results/work/code/core, "${data.path}"]
    params: [data]
    outs: [results/work/table.parquet, results/work/rows.npz]

  split:
    cmd: python stages/split.py
    deps: [stages/split.py, results/work/code/core, results/work/table.parquet, results/work/rows.npz]
    params: [seed, data, split, resampling]
    outs: [results/work/train.npz, results/work/test.npz, results/work/whole.npz, results/work/split.npz]

  select:
    foreach: ${run}
    do:
      cmd: python stages/select_method.py method=${item}
      deps: [stages/select_method.py, "results/work/code/method_${item}", results/work/train.npz]
      params: [seed, resampling, "methods.${item}"]
      outs: ["results/work/select/${item}.npz"]

  evaluate:
    cmd: python stages/evaluate.py
    deps:
      - stages/evaluate.py
      - results/work/code/assess
      - results/work/select
      - results/work/train.npz
      - results/work/test.npz
      - results/work/whole.npz
      - results/work/split.npz
    params: [seed, resampling, run, methods]
    outs: [results/work/evaluation.npz, results/work/predictions.npz]

  cutoff:
    cmd: python stages/cutoff.py
    deps:
      - stages/cutoff.py
      - results/work/code/assess
      - results/work/select
      - results/work/train.npz
      - results/work/test.npz
      - results/work/whole.npz
      - results/work/split.npz
      - results/work/evaluation.npz
      - results/work/predictions.npz
    params: [seed, resampling, run, cutoff]
    outs: [results/work/cutoffs.npz]

  # It records every setting and digest in the summary, so it depends on them all.
  report:
    cmd: python stages/report.py
    deps: [stages/report.py, results/work/code, results/work/rows.npz, results/work/cutoffs.npz]
    params: [seed, data, split, resampling, cutoff, run, methods]
    outs:
      - results/report.html
      - results/summary.json
      - results/summary.txt
      - results/tables
      - results/models
      - results/plots
    metrics: [results/metrics.json]

  # Always runs, because the store may have been deleted or unreachable. It logs only what is missing.
  track:
    cmd: python stages/track.py
    deps:
      - stages/track.py
      - results/summary.json
      - results/summary.txt
      - results/report.html
      - results/tables
      - results/models
    always_changed: true

plots:
  - results/plots/comparison.csv:
      template: bar_horizontal_sorted
      x: loss
      y: method
      title: Log loss or RMSE by method
  - results/plots/calibration.csv:
      x: mean_predicted
      y: mean_observed
      title: Calibration of the recommended model
  - results/plots/roc.csv:
      x: fpr
      y: tpr
      title: ROC curve of the recommended model (logistic studies)
