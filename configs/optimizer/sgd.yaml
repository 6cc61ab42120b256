_target_: sgd
lr: 1.0e-3
momentum: 0.0
dampening: 0.0
weight_decay: 0.0
nesterov: false
