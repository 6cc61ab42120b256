# @package _global_
# ODTFormer's published recipe with its schedule onecyc_linear.
#   ./run train experiment=odtformer_onecyc_linear dataset.root=DIR
defaults:
  - odtformer_drivingstereo
  - override /scheduler: onecycle

scheduler:
  anneal_strategy: linear
trainer:
  logdir_name: odtformer_onecyc_linear
