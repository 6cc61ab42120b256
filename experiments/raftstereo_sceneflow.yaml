# @package _global_
# RAFT-Stereo's published training from scratch: ./run train experiment=raftstereo_sceneflow dataset.root=DIR
defaults:
  - override /model: raftstereo
  - override /dataset: sceneflow

model:
  train_iters: 22
dataloader:
  batch_size: 8
  workers: 4
trainer:
  steps: 200000
  precision: fp16
