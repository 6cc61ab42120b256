# @package _global_
# The short first run, of a refiner: minutes on a CPU. An epoch is one batch, so the published schedule takes 700 steps.
# Any other dataset keeps the published settings.
model:
  render_size: [48, 64]
  TCO_input_generator: gt+noise
dataloader:
  batch_size: 16
  epoch_size: 16
trainer:
  epochs: null
  steps: 700
  val_every: 100
  save_every: 350
