# @package model
local_fusion: beta
lbp_neighbor_offsets: (-1,-1), (1,1), (1,-1), (-1,1)
lbp_on_disparity: true
modulation_alg: linear
modulation_ratio: 1.0
sample_modulation: true
