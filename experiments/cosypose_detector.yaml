# @package _global_
# The detector of CosyPose's BOP 2020 entry, on one data set's rendered images. FILE is torchvision's COCO weights:
#   ./run train experiment=cosypose_detector dataset.root=DIR dataset.backgrounds=VOC2012/JPEGImages trainer.loadckpt=FILE
# For T-LESS add dataset.crop=[540,720] dataset.models=models_cad dataset.val_split=test_primesense.
defaults:
  - override /model: maskrcnn
  - override /dataset: bop

model:
  min_size: ${dataset.crop.0}
  max_size: ${dataset.crop.1}
optimizer:
  lr: 0.04
dataloader:
  batch_size: 64 # 32 GPUs of 2
trainer:
  micro_batch_size: 2
  loadckpt: ???
  reinit: [roi_heads.box_predictor, roi_heads.mask_predictor]
  interval: epoch
  log_every: 1
  val_every: 30
  save_every: 10
