# @package _global_
# The short first run: minutes on a CPU. Any other dataset keeps the published settings.
model:
  train_iters_s16: 1
  train_iters_s8: 2
  iters_s8: 2
dataloader:
  batch_size: 4
trainer:
  steps: 300
  val_every: 50
  save_every: 100
