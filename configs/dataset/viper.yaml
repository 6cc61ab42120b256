_target_: viper
root: ???
crop: [368, 768]
augment: true
spatial_scale: [-0.2, 0.6]
saturation_range: [0.6, 1.4]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 1024
skip_unpaired: false
