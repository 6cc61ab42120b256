# @package _global_
# The published recipe that RAFT-Stereo and its variants share.
trainer:
  steps: 100000
  clip_grad_norm: 1.0
dataloader:
  batch_size: 6
