# @package _global_
# NeuFlow v2's Sintel stage, from the best checkpoint of neuflow_things. DIR holds the four sets' folders:
#   ./run train experiment=neuflow_sintel dataset.root=DIR
defaults:
  - override /model: neuflow
  - override /dataset: mix

dataset:
  root: ???
  crop: [368, 768]
  members:
    sintel: {root: Sintel, repeat: 20, spatial_scale: [-0.2, 0.6]}
    kitti2015_flow: {root: KITTI, repeat: 200, spatial_scale: [-0.3, 0.5]}
    hd1k: {root: HD1K, repeat: 5, spatial_scale: [-0.5, 0.2], validate: false}
    flyingthings: {root: FlyingThings3D, repeat: 1, spatial_scale: [-0.2, 0.6], passes: clean}
dataloader:
  workers: 4
trainer:
  precision: fp16
  loadckpt: ${trainer.logdir}/neuflow_things#0/best.h5
  logdir_name: neuflow_sintel
