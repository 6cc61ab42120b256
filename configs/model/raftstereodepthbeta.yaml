# @package _global_
# Ordering maps modulate each step: stage 1 of Yao et al. (2025)
defaults:
  - raftstereodepthany
  - override /model/local_fusion: beta
