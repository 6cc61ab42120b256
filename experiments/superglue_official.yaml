# @package _global_
# The official SuperGlue, for SuperPoint's 256-wide descriptors. The published weights load into it:
#   ./run predict experiment=superglue_official trainer.loadckpt=superglue_outdoor.pth \
#       dataset=hpatches dataset.root=DIR dataset.features=superpoint dataset.weights=superpoint_v1.pth -o out
defaults:
  - override /model: superglue

model:
  descriptor_dim: 256
  keypoint_encoder: [32, 64, 128, 256]
  norm: batch
  sinkhorn_iterations: 100
