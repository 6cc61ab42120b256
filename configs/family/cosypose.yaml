# @package _global_
# The published recipe, for one of its 32 GPUs.
trainer:
  epochs: 700
  clip_grad_norm: 0.5
dataloader:
  batch_size: 32
  epoch_size: 115200
