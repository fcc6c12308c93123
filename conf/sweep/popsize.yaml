# @package _global_
# Does a larger population help the GA?  python stages/sweep.py -m sweep=popsize
run: [ga]
resampling:
  kind: none
hydra:
  sweeper:
    params:
      methods.ga.popsize: 20,50,100
      seed: range(1,21)
