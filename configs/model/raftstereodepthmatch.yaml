# @package _global_
# Depth Anything V2 is the context, and gives the matching features too
defaults:
  - raftstereodepthany
  - override /model/features: depthany
