_target_: hd1k
root: ???
crop: [368, 768]
augment: true
spatial_scale: [-0.5, 0.2]
saturation_range: [0.7, 1.3]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
