# @package model
features: mast3r
target_size: 512
enc_embed_dim: 1024
enc_depth: 24
enc_num_heads: 16
dec_embed_dim: 768
dec_depth: 12
dec_num_heads: 12
mast3r_model_path: null
