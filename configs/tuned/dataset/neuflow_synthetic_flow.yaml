# @package _global_
# The short first run: minutes on a CPU. Any other dataset keeps the published settings.
model:
  train_iters_s16: 2
  train_iters_s8: 1
  iters_s16: 2
  iters_s8: 1
dataloader:
  batch_size: 2
trainer:
  steps: 500
  val_every: 100
  save_every: 100
