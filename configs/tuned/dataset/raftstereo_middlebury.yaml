# @package _global_
# The published batch for this set's large crops.
dataloader:
  batch_size: 2
