# @package _global_
# Local and global fusion: the method of Yao et al. (2025), stages 2 and 3
defaults:
  - raftstereodepthany
  - override /model/local_fusion: beta_on_flow
  - override /model/global_fusion: staged
