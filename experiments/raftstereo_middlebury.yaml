# @package _global_
# The published fine-tuning on Middlebury 2014:
#   ./run train experiment=raftstereo_middlebury dataset.root=DIR trainer.loadckpt=FILE
defaults:
  - raftstereo_sceneflow
  - override /dataset: middlebury

dataset:
  version: "2014"
dataloader:
  batch_size: 2
optimizer:
  lr: 2.0e-5
trainer:
  loadckpt: ??? # the published raftstereo-sceneflow.pth, or the best.h5 of raftstereo_sceneflow
  steps: 4000
  val_every: 1000
