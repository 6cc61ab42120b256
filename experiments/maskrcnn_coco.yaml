# @package _global_
# torchvision's recipe for its COCO weights. FILE is a ResNet-50 that was trained on ImageNet:
#   ./run train experiment=maskrcnn_coco dataset.root=DIR model.weights_backbone=FILE
defaults:
  - override /model: maskrcnn
  - override /dataset: coco

model:
  min_size: ${dataset.crop.0}
  max_size: ${dataset.crop.1}
  weights_backbone: ???
dataset:
  crop: [800, 1333]
  skip_empty: true
  ids_as_labels: true
optimizer:
  lr: 0.02
scheduler:
  milestones: [16, 22]
  warmup_epochs: null
  warmup_steps: 1000
dataloader:
  batch_size: 16 # 8 GPUs of 2
  epoch_size: null
trainer:
  epochs: 26
  micro_batch_size: 2
