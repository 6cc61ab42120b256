# @package _global_
# Stage 3 trains the whole global fusion:
#   ./run train experiment=raftstereo_fusion_stage3 dataset.root=DIR trainer.loadckpt=FILE
defaults:
  - raftstereo_fusion_stage2

model:
  train_refine_mono: false
dataloader:
  batch_size: 192
scheduler:
  extra_steps: ${add:${trainer.steps},100} # the authors took step 50,000 of 100,000
trainer:
  loadckpt: ??? # the last checkpoint of stage 2
  strict: true
  steps: 50000
  logdir_name: raftstereo_fusion_stage3
