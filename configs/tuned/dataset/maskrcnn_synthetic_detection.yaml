# @package _global_
# The short first run, of a small network from scratch: minutes on a CPU. An epoch is three batches, so the published
# schedule warms up for 150 steps and drops at 750. Any other dataset keeps the published settings.
model:
  min_size: 96
  max_size: 128
  trainable_backbone_layers: 5
  freeze_bn: false
  backbone_blocks: [1, 1, 1, 1]
  backbone_width: 16
  fpn_channels: 32
  representation_size: 128
  anchor_sizes: [[16], [32], [48], [64], [96]]
  rpn_pre_nms_top_n_train: 200
  rpn_pre_nms_top_n_test: 200
  rpn_post_nms_top_n_train: 200
  rpn_post_nms_top_n_test: 100
  box_batch_size_per_image: 48
  box_detections_per_img: 20
dataloader:
  batch_size: 8
  epoch_size: 24
trainer:
  epochs: null
  steps: 900
  val_every: 150
  save_every: 450
