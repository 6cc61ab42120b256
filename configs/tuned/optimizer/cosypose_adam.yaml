# @package optimizer
lr: 3.0e-4
