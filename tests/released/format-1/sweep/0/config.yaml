trainer:
  steps: 5
  epochs: null
  stop_after: null
  hold_after: null
  seed: 0
  device: cpu
  precision: fp32
  loss_scale: 65536.0
  loss_scale_interval: 2000
  deterministic: true
  cuda_graph: true
  micro_batch_size: null
  recompute: false
  memory_limit: null
  invariant: false
  threads: 1
  clip_grad_norm: 0.0
  logdir: logs
  logdir_name: null
  log_every: 1
  val_every: 0
  save_every: 1000
  save_every_minutes: 0.0
  interval: step
  val_first: true
  keep_last: 2
  monitor: loss
  monitor_dataset: null
  monitor_mode: min
  loadckpt: null
  strict: true
  freeze: []
  resume: false
dataloader:
  batch_size: 3
  shuffle: true
  workers: 2
  epoch_size: null
  val_batch_size: 1
  skip_damaged: 0
dist:
  nproc: 1
  timeout: 600.0
  join_timeout: 300.0
  interface: null
dataset:
  _target_: hdf5
  path: /tmp/cairn-released/keypoints.h5
optimizer:
  _target_: adam
  lr: 0.03
  betas: [0.9, 0.999]
  eps: 1.0e-08
  weight_decay: 0.0
  amsgrad: false
scheduler:
  _target_: cosine
  eta_min: 0.0
  warmup_steps: 0
  warmup_epochs: null
predict:
  _target_: matching
  resize: [640]
  picture: true
model:
  _target_: superglue
  descriptor_dim: 4
  keypoint_encoder: [4]
  GNN_layers:
  - cross
  norm: instance
  sinkhorn_iterations: 20
  match_threshold: 0.2
