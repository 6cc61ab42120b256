# @package model
global_fusion: staged
conf_from_fea: false
refine_pool: false
refine_unet: false
train_refine_mono: false
fintune_info: null
