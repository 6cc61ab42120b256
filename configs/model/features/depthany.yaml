# @package model
features: depthany
encoder: vitl
target_size: 518
depthany_model_dir: null
