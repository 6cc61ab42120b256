# @package _global_
# The short first run: minutes on a CPU. Any other dataset keeps the published settings.
dataset:
  roi_scale: ${model.roi_scale}
predict:
  resize_shape: ${dataset.crop}
optimizer:
  lr: 4.0e-3
dataloader:
  batch_size: 2
trainer:
  epochs: null
  steps: 300
  val_every: 50
  save_every: 100
