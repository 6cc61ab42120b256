# @package _global_
# NeuFlow v2's stage with VIPER, from the best checkpoint of neuflow_sintel. DIR holds the five sets' folders:
#   ./run train experiment=neuflow_viper dataset.root=DIR
defaults:
  - neuflow_sintel

dataset:
  members:
    sintel: {repeat: 40}
    kitti2015_flow: {repeat: 400}
    hd1k: {repeat: 20}
    flyingthings: {repeat: 4}
    viper: {root: VIPER, repeat: 1, spatial_scale: [-0.2, 0.6]}
trainer:
  loadckpt: ${trainer.logdir}/neuflow_sintel#0/best.h5
  logdir_name: neuflow_viper
