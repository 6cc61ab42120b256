# @package _global_
# MASt3R gives the matching features
defaults:
  - raftstereodisp
  - override /model/features: mast3r
