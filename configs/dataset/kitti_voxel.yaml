_target_: kitti_voxel
root: ???
train_list: null
test_list: null
resize_shape: [400, 880]
roi_scale: [-9.0, 9.0, -3.0, 3.0, 0.0, 30.0]
occupied_gates: [20, 20, 10, 5]
filter_ground: true
color_jitter: true
depth_range: [0.5, 1.0]
val_fraction: 0.0
val_pairs: 0
skip_unpaired: false
