# @package _global_
# NeuFlow v2's stage on Flying Chairs, from scratch: ./run train experiment=neuflow_chairs dataset.root=DIR
defaults:
  - override /model: neuflow
  - override /dataset: flyingchairs

dataloader:
  workers: 4
trainer:
  precision: fp16
  logdir_name: neuflow_chairs
