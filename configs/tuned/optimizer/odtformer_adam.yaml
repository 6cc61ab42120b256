# @package optimizer
lr: 1.0e-5
