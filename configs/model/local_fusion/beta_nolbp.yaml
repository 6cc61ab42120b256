# @package model
local_fusion: beta_nolbp
noLBP_hidden_dim: 1
modulation_alg: linear
modulation_ratio: 1.0
sample_modulation: true
