# @package _global_
# The coarse model of the BOP 2020 entry, on one data set's rendered images:
#   ./run train experiment=cosypose_coarse dataset.root=DIR dataset.backgrounds=VOC2012/JPEGImages
# For the paper's, add model.TCO_input_generator=fixed model.init_method=v0.
defaults:
  - override /model: cosypose
  - override /dataset: bop

model:
  TCO_input_generator: fixed+trans_noise
  init_method: z-up+auto-depth
dataloader:
  batch_size: 1024 # 32 GPUs of 32
trainer:
  micro_batch_size: 32
