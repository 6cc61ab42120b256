# @package _global_
# Stage 1 of Yao et al. (2025) trains the stereo network with its local fusion:
#   ./run train experiment=raftstereo_fusion_stage1 dataset.root=DIR model.depthany_model_dir=DIR
defaults:
  - raftstereo_sceneflow
  - override /model: raftstereodepthbeta

model:
  lbp_neighbor_offsets: (-5,-5), (5,5), (5,-5), (-5,5), (-3,0), (3,0), (0,-3), (0,3)
  lbp_on_disparity: false
dataset:
  crop: [320, 736]
dataloader:
  batch_size: 32
scheduler:
  extra_steps: ${eval:'${trainer.steps} // 4 + 100'} # the authors took step 80,000 of 100,000
trainer:
  steps: 80000
  logdir_name: raftstereo_fusion_stage1
