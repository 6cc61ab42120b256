# @package optimizer
lr: 1.25e-3 # 6.25e-4 for each image of the batch
momentum: 0.9
weight_decay: 1.0e-4
