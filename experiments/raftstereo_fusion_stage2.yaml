# @package _global_
# Stage 2 trains the registration of the monocular map:
#   ./run train experiment=raftstereo_fusion_stage2 dataset.root=DIR trainer.loadckpt=FILE
defaults:
  - raftstereo_fusion_stage1
  - override /model: raftstereodepthbetarefine

model:
  conf_from_fea: true
  train_refine_mono: true
dataloader:
  batch_size: 64
optimizer:
  lr: 5.0e-4
scheduler:
  extra_steps: 100
trainer:
  loadckpt: ??? # the last checkpoint of stage 1
  strict: false # it has no global fusion
  steps: 100000
  logdir_name: raftstereo_fusion_stage2
