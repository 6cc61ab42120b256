# @package _global_
# The defaults of ODTFormer's published training script.
trainer:
  epochs: 20
  seed: 1
dataloader:
  batch_size: 16
predict:
  roi_scale: ${model.roi_scale}
