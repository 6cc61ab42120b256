# @package _global_
# The paper's outdoor model: pairs from MegaDepth, with 1024 keypoints an image, starting from the homography model.
# Cairn has no reader for that set, so bring its keypoints and true matches as one file:
#   ./run train experiment=superglue_outdoor dataset.path=pairs.h5 trainer.loadckpt=HOMOGRAPHY_RUN/best.h5
defaults:
  - superglue_official
  - override /dataset: hdf5
  - override /scheduler: step

dataloader:
  batch_size: 16
scheduler:
  delay: 50000
  step_size: 1
  gamma: 0.999992
trainer:
  epochs: null
  steps: 900000
  loadckpt: ???
