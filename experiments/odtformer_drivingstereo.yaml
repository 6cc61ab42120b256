# @package _global_
# ODTFormer's published recipe: 20 epochs of DrivingStereo at batch 16, with AdamW and cosine decay.
#   ./run train experiment=odtformer_drivingstereo dataset.root=DIR
defaults:
  - override /model: odtformer
  - override /dataset: drivingstereo_voxel

dataloader:
  workers: 16
trainer:
  log_every: 20
  monitor: loss
  logdir_name: odtformer_drivingstereo
