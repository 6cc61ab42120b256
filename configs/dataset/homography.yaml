_target_: homography
root: ???
features: sift
max_keypoints: 1024
weights: null
nms_radius: 4
keypoint_threshold: 0.005
remove_borders: 4
crop: [480, 640]
corner_shift: 0.35
val_samples: 32
val_fraction: 0.0
