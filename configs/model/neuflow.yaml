# @package _global_
defaults:
  - override /family: neuflow
  - override /dataset: synthetic_flow
  - override /optimizer: adamw
  - override /scheduler: step
  - override /predict: flow

model:
  _target_: neuflow
  train_iters_s16: 4
  train_iters_s8: 7
  iters_s16: 1
  iters_s8: 8
  max_flow: 400.0
  gamma: 0.9
  feature_dim_s16: 128
  feature_dim_s8: 128
  feature_dim_s1: 128
  context_dim_s16: 64
  context_dim_s8: 64
  iter_context_dim_s16: 64
  iter_context_dim_s8: 64
