# @package model
context: metric3d
encoder: vitl
crop_size: [616, 1064]
neutral_border: false
metric3d_model_path: null
