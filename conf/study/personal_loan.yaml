# @package _global_
# Who takes up a bank's loan offer? The first 1,500 rows train.
defaults: [library_defaults, _self_]

data:
  path: data/personal_loan.csv
  target: Personal Loan
  positive: 1
  exclude: [ID, ZIP Code]
split: {kind: head, train: 1500}
cutoff: {rule: youden}
methods:
  ga: {fitness: f1, popsize: 50, generations: 100, crossover: 0.5, mutation: 0.01, elitism: 2}
