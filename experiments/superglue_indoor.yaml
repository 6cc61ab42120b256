# @package _global_
# The paper's indoor model: pairs from ScanNet, with 400 keypoints an image.
# Cairn has no reader for that set, so bring its keypoints and true matches as one file:
#   ./run train experiment=superglue_indoor dataset.path=pairs.h5
defaults:
  - superglue_official
  - override /dataset: hdf5
  - override /scheduler: step

dataloader:
  batch_size: 64
scheduler:
  delay: 100000
  step_size: 1
  gamma: 0.999992
trainer:
  epochs: null
  steps: 900000
