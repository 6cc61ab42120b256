# @package _global_
# The recipe of SuperGlue-pytorch, which trains the SIFT variant.
trainer:
  epochs: 20
dataloader:
  batch_size: 1
