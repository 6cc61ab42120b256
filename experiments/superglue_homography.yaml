# @package _global_
# The paper's homography model, which it trains on the million Oxford and Paris distractor photos:
#   ./run train experiment=superglue_homography dataset.root=PHOTOS dataset.weights=superpoint_v1.pth
defaults:
  - superglue_official
  - override /dataset: homography
  - override /scheduler: step

dataset:
  features: superpoint
  weights: superpoint_v1.pth
  max_keypoints: 512
dataloader:
  batch_size: 32
scheduler:
  delay: 200000
  step_size: 1
  gamma: 0.999998
trainer:
  epochs: null
  steps: 900000
