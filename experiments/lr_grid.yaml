# @package _global_
# Three learning rates on two schedules, each with three seeds: ./run train -j 2 experiment=lr_grid
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: 1e-4,2e-4,4e-4
      scheduler: onecycle,cosine
      trainer.seed: range(3)
