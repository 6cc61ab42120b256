# @package _global_
# Depth Anything V2 is the context
defaults:
  - raftstereodisp
  - override /model/context: depthany
