# @package _global_
# No context is added to the GRU's gates
defaults:
  - raftstereodisp
  - override /model/update: noctx
