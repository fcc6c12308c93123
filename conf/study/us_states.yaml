# @package _global_
# Life expectancy in the 50 states, by Cp and adjusted R-squared over all subsets.
# Try data.drop_rows=[AK], data.log=[Population,Illiteracy,Area], or both.
defaults: [library_defaults, _self_]

data:
  path: data/us_states.csv
  target: Life Exp
  id: State
split: {kind: none}
run: [full, forward, backward, stepwise, exhaustive, exhaustive_adj_r2, ga, ridge, lasso, elastic_net, relaxed_lasso, additive, pca, isomap]
methods:
  exhaustive: {criterion: cp}
  exhaustive_adj_r2: {kind: exhaustive, criterion: adj_r2}
