# @package _global_
# NeuFlow v2's stage on KITTI alone, from the best checkpoint of neuflow_sintel:
#   ./run train experiment=neuflow_kitti dataset.root=DIR
defaults:
  - override /model: neuflow
  - override /dataset: kitti2015_flow

dataset:
  do_flip: false
dataloader:
  workers: 4
trainer:
  precision: fp16
  loadckpt: ${trainer.logdir}/neuflow_sintel#0/best.h5
  logdir_name: neuflow_kitti
