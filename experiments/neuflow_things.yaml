# @package _global_
# NeuFlow v2's published training from scratch, which took 8 GPUs:
#   ./run train experiment=neuflow_things dataset.root=DIR dist.nproc=8
defaults:
  - override /model: neuflow
  - override /dataset: flyingthings

dataloader:
  batch_size: 256
  workers: 8
optimizer:
  lr: 8.0e-4
scheduler:
  step_size: 5000
  gamma: 0.8
trainer:
  precision: fp16
  val_every: 500
  logdir_name: neuflow_things
