_target_: csv
path: ???
scale: 0.0
sparse: true
crop: [320, 720]
augment: true
spatial_scale: [-0.2, 0.4]
saturation_range: [0.0, 1.4]
img_gamma: [1.0, 1.0]
do_flip: false
noyjitter: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
