_target_: kitti2015
root: ???
crop: [320, 1000]
val_fraction: 0.0
skip_unpaired: false
