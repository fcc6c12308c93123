# The study, stage by stage. Each stage depends on a digest of just the code that it runs.
stages:
  # Always runs, because DVC cannot watch installed code. Unchanged digests rerun nothing.
  check:
    cmd: python stages/check.py
    always_changed: true
    outs: [results/work/code]

  load:
    cmd: python stages/load.py
    deps: [stages/load.py, results/work/code/core, "${data.path}"]
    params: [data]
    outs: [results/work/table.parquet, results/work/rows.npz]

  split:
    cmd: python stages/split.py
    deps: [stages/split.py, results/work/code/core, results/work/table.parquet, results/work/rows.npz]
    params: [seed, data, split, resampling]
    outs: [results/work/train.npz, results/work/test.npz, results/work/scaling.npz]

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
      - results/work/scaling.npz
    params: [seed, resampling, run]
    outs:
      - results/work/evaluation.npz
      - results/work/train_predictions.npz
      - results/work/test_predictions.npz

  cutoff:
    cmd: python stages/cutoff.py
    deps:
      - stages/cutoff.py
      - results/work/code
      - results/work/rows.npz
      - results/work/select
      - results/work/train.npz
      - results/work/test.npz
      - results/work/evaluation.npz
      - results/work/train_predictions.npz
      - results/work/test_predictions.npz
    params: [seed, data, split, resampling, cutoff, run, methods]
    outs:
      - results/work/findings.npz
      - results/summary.json
      - results/summary.txt
      - results/tables
      - results/models
      - results/plots
    metrics: [results/metrics.json]

  report:
    cmd: python stages/report.py
    deps: [stages/report.py, results/work/code/assess, results/work/findings.npz]
    outs: [results/report.html]

  # Always runs, because the store may have been deleted or unreachable. It logs only what is missing.
  track:
    cmd: python stages/track.py
    deps: [results/summary.json, results/summary.txt, results/report.html]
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
