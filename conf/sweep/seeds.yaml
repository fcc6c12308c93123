# @package _global_
# How much depends on luck?  python stages/sweep.py -m sweep=seeds
hydra:
  sweeper:
    params:
      seed: range(1,11)
