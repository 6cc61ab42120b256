# @package _global_
# CosyPose's recipe for its detectors, for one of its 32 GPUs.
trainer:
  epochs: 600
dataloader:
  batch_size: 2
  epoch_size: 5000
