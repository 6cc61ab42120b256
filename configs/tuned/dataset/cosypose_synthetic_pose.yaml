# @package _global_
# The short first run, of a refiner: minutes on a CPU. An epoch is one batch, so the published schedule takes 700 steps.
# Any other dataset keeps the published settings.
# In so few steps the smallest backbone learns to correct a pose, and the published one does not.
model:
  backbone_str: efficientnet-b0
  render_size: [48, 64]
  TCO_input_generator: gt+noise
dataset:
  val_samples: 64
optimizer:
  lr: 1.0e-3
dataloader:
  batch_size: 32
  epoch_size: 32
trainer:
  epochs: null
  steps: 700
  val_every: 100
  save_every: 350
