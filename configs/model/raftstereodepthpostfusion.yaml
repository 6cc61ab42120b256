# @package _global_
# Global fusion alone, on a trained raftstereodepthany
defaults:
  - raftstereodepthany
  - override /model/global_fusion: staged
