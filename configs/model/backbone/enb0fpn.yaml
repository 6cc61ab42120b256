_target_: enb0fpn
feat_dim: 128
trx_ff_dim: 256
num_levels: 4
layer: '-1'
stochastic_depth_prob: 0.2
