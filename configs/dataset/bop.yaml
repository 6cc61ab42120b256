_target_: bop
root: ???
train_split: train_pbr
val_split: test
models: models
crop: [480, 640]
augment: true
backgrounds: null
texture_size: 512
symmetry_steps: 64
estimates: null
val_images: 0
vsd_delta: 0.015
max_instances: 32
