# @package _global_
# The fine-tuning on KITTI 2015 that RAFT-Stereo's authors advise:
#   ./run train experiment=raftstereo_kitti dataset.root=DIR trainer.loadckpt=FILE
defaults:
  - raftstereo_sceneflow
  - override /dataset: kitti2015

optimizer:
  lr: 1.0e-5
trainer:
  loadckpt: ??? # the published raftstereo-sceneflow.pth, or the best.h5 of raftstereo_sceneflow
  steps: 5000
  val_every: 1000
