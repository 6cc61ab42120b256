# @package _global_
# The monocular map enters each step directly
defaults:
  - raftstereodepthany
  - override /model/local_fusion: direct
