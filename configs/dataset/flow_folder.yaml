_target_: flow_folder
root: ???
frames: frames
second_frames: null
flow: flow
sparse: true
crop: [368, 768]
augment: true
spatial_scale: [-0.2, 0.6]
saturation_range: [0.7, 1.3]
img_gamma: [1.0, 1.0]
do_flip: true
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
