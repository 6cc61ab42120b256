_target_: kitti2015_flow
root: ???
mask: all
crop: [320, 1152]
augment: true
spatial_scale: [-0.2, 0.4]
saturation_range: [0.7, 1.3]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
