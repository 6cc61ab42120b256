# @package _global_
defaults:
  - override /family: superglue
  - override /dataset: synthetic_matching
  - override /optimizer: adam
  - override /scheduler: constant
  - override /predict: matching

model:
  _target_: superglue
  descriptor_dim: 128
  keypoint_encoder: [32, 64, 128]
  GNN_layers: [self, cross, self, cross, self, cross, self, cross, self, cross, self, cross,
               self, cross, self, cross, self, cross]
  norm: instance
  sinkhorn_iterations: 20
  match_threshold: 0.2
