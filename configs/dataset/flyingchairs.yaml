_target_: flyingchairs
root: ???
split_file: null
crop: [384, 512]
augment: true
spatial_scale: [-0.1, 1.0]
saturation_range: [0.6, 1.4]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
