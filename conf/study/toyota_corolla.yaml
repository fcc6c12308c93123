# @package _global_
# Used-car prices. Cylinders is constant and Mfg_Year repeats other columns; both get dropped.
defaults: [library_defaults, _self_]

data:
  path: data/toyota_corolla.csv
  target: Price
  exclude: [Id, Model]
