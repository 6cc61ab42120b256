# @package _global_
# The short first run: minutes on a CPU. Any other dataset keeps the published settings.
dataloader:
  batch_size: 4
trainer:
  epochs: null
  steps: 400
  val_every: 50
  save_every: 100
