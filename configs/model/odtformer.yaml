# @package _global_
defaults:
  - backbone@model.backbone: enb0fpn
  - decoder_layer@model.decoder_layer: deformable_attn
  - override /family: odtformer
  - override /dataset: synthetic_voxel
  - override /optimizer: adamw
  - override /scheduler: cosine
  - override /predict: occupancy

model:
  _target_: odtformer
  roi_scale: [-8.0, 10.0, -3.0, 3.0, 0.0, 30.0]
  voxel_sizes: [3.0, 1.5, 0.75, 0.375]
  use_ooi_embed: true
  num_decoder_layers: [3]
  loss: iou
  loss_weights: [0.30, 0.27, 0.23, 0.20]
