_target_: flyingthings
root: ???
passes: auto
crop: [384, 768]
augment: true
spatial_scale: [-0.4, 0.8]
saturation_range: [0.6, 1.4]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 1024
skip_unpaired: false
