# @package model
global_fusion: joint
conf_from_fea: false
refine_pool: false
refine_unet: false
