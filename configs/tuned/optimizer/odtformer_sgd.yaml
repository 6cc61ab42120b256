# @package optimizer
lr: 1.0e-5
momentum: 0.9
