# @package _global_
defaults:
  - _self_
  - /model/features: base
  - /model/context: base
  - /model/update: base
  - /model/local_fusion: none
  - /model/global_fusion: none
  - override /family: raftstereo
  - override /dataset: synthetic_stereo
  - override /optimizer: adamw
  - override /scheduler: onecycle
  - override /predict: stereo

model:
  _target_: raftstereo
  train_iters: 16
  valid_iters: 32
  hidden_dims: [128, 128, 128]
  base_width: 64
  n_downsample: 2
  n_gru_layers: 3
  corr_levels: 4
  corr_radius: 4
  corr_implementation: reg
  context_norm: batch
  freeze_bn: true
  shared_backbone: false
  slow_fast_gru: false
