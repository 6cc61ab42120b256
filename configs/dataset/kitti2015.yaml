_target_: kitti2015
root: ???
mask: all
crop: [320, 1000]
augment: true
spatial_scale: [-0.2, 0.4]
saturation_range: [0.0, 1.4]
img_gamma: [1.0, 1.0]
do_flip: false
noyjitter: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
