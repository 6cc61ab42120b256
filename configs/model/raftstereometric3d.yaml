# @package _global_
# Metric3D v2 is the context, and the stereo network learns through a global fusion with its depth
defaults:
  - raftstereodisp
  - override /model/context: metric3d
  - override /model/global_fusion: joint
