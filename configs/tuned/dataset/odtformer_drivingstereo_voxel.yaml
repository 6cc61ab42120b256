# @package _global_
# Labels in the model's region, and a validation about once an epoch.
dataset:
  roi_scale: ${model.roi_scale}
predict:
  resize_shape: ${dataset.resize_shape}
trainer:
  val_every: 10900
