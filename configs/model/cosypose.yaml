# @package _global_
defaults:
  - override /family: cosypose
  - override /dataset: synthetic_pose
  - override /optimizer: adam
  - override /scheduler: step
  - override /predict: pose

model:
  _target_: cosypose
  backbone_str: efficientnet-b3
  render_size: [240, 320]
  renderer: rasteriser
  n_pose_dims: 9
  n_iterations: 1
  n_points_loss: 2600
  loss_disentangled: true
  TCO_input_generator: fixed
  init_method: v0
  drop_connect_rate: 0.2
