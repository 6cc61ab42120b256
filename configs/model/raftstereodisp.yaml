# @package _global_
# RAFT-Stereo with a 1-channel update and live batch norm: the base of all variants
defaults:
  - raftstereo
  - override /model/update: disp

model:
  freeze_bn: false
trainer:
  logdir_name: ${hydra:runtime.choices.model}
