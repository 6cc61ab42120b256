# @package _global_
# RAFT-Stereo beside each variant that trains in one stage, all with stage 1's recipe:
#   ./run train experiment=raftstereo_variants dataset.root=DIR \
#       model.depthany_model_dir=DIR model.mast3r_model_path=FILE model.metric3d_model_path=FILE
# Add model=A,B for fewer, which need only their own backbones. A job takes the options of the parts that it has.
defaults:
  - raftstereo_fusion_stage1

model:
  encoder: vitl
  depthany_model_dir: null
  mast3r_model_path: null
  metric3d_model_path: null
trainer:
  logdir_name: raftstereo_variants
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: >-
        raftstereo, raftstereodisp, raftstereonoctx, raftstereodepthany, raftstereodepthmatch, raftstereodepthfusion,
        raftstereodepthbeta, raftstereodepthbetanolbp, raftstereomast3r, raftstereometric3d
