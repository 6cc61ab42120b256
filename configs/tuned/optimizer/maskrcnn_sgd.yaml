# @package optimizer
lr: ${eval:'6.25e-4 * ${dataloader.batch_size}'} # the published 0.04 at a batch of 64
momentum: 0.9
weight_decay: 1.0e-4
