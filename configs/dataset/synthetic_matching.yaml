_target_: synthetic_matching
features: sift
max_keypoints: 64
weights: null
nms_radius: 4
keypoint_threshold: 0.005
remove_borders: 4
crop: [96, 128]
corner_shift: 0.2
val_samples: 32
train_samples: 10000
