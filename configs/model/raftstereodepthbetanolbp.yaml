# @package _global_
# The raw maps modulate each step
defaults:
  - raftstereodepthany
  - override /model/local_fusion: beta_nolbp
