# @package _global_
# ODTFormer's published recipe with its schedule onecyc_cos.
#   ./run train experiment=odtformer_onecyc_cos dataset.root=DIR
defaults:
  - odtformer_drivingstereo
  - override /scheduler: onecycle

scheduler:
  anneal_strategy: cos
trainer:
  logdir_name: odtformer_onecyc_cos
