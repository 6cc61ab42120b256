# @package _global_
# The short first run: minutes on a CPU. Any other dataset keeps the published settings.
model:
  train_iters: 4
  valid_iters: 4
dataloader:
  batch_size: 2
trainer:
  steps: 200
  val_every: 50
  save_every: 50
