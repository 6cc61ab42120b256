# @package _global_
# The published region, and a validation about once an epoch.
model:
  roi_scale: [-9.0, 9.0, -3.0, 3.0, 0.0, 30.0]
dataset:
  roi_scale: ${model.roi_scale}
predict:
  resize_shape: ${dataset.resize_shape}
trainer:
  val_every: 20
