# @package _global_
# Twenty random trials, the same ones at every launch: ./run train -j 2 experiment=random_search
hydra:
  mode: MULTIRUN
  sweeper:
    n_trials: 20
    seed: 0
    params:
      optimizer.lr: tag(log, interval(1e-5, 1e-3))
      optimizer.weight_decay: tag(log, interval(1e-6, 1e-2))
      trainer.clip_grad_norm: choice(0.5, 1.0, 2.0)
