# @package _global_
# The defaults of NeuFlow's published training script.
trainer:
  steps: 1000000
  clip_grad_norm: 1.0
  val_every: 1000
dataloader:
  batch_size: 32
