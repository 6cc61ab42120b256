# @package _global_
# The real-time model, with the SceneFlow recipe: ./run train experiment=raftstereo_realtime dataset.root=DIR
defaults:
  - raftstereo_sceneflow

model:
  shared_backbone: true
  slow_fast_gru: true
  n_downsample: 3
  n_gru_layers: 2
  valid_iters: 7
