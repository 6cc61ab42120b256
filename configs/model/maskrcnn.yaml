# @package _global_
defaults:
  - override /family: maskrcnn
  - override /dataset: synthetic_detection
  - override /optimizer: sgd
  - override /scheduler: multistep
  - override /predict: detection

model:
  _target_: maskrcnn
  num_classes: null
  min_size: 480
  max_size: 640
  weights_backbone: null
  trainable_backbone_layers: 3
  freeze_bn: true
  frozen_bn_eps: 1.0e-5
  backbone_blocks: [3, 4, 6, 3]
  backbone_width: 64
  fpn_channels: 256
  representation_size: 1024
  anchor_sizes: [[32], [64], [128], [256], [512]]
  rpn_pre_nms_top_n_train: 2000
  rpn_pre_nms_top_n_test: 1000
  rpn_post_nms_top_n_train: 2000
  rpn_post_nms_top_n_test: 1000
  rpn_nms_thresh: 0.7
  rpn_score_thresh: 0.0
  rpn_fg_iou_thresh: 0.7
  rpn_bg_iou_thresh: 0.3
  rpn_batch_size_per_image: 256
  rpn_positive_fraction: 0.5
  box_fg_iou_thresh: 0.5
  box_bg_iou_thresh: 0.5
  box_batch_size_per_image: 512
  box_positive_fraction: 0.25
  box_score_thresh: 0.05
  box_nms_thresh: 0.5
  box_detections_per_img: 100
  objectness_alpha: 1.0
  rpn_box_reg_alpha: 1.0
  classifier_alpha: 1.0
  box_reg_alpha: 1.0
  mask_alpha: 1.0
