# @package optimizer
lr: 1.0e-4
weight_decay: 1.0e-4
