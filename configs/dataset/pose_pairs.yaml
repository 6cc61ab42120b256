_target_: pose_pairs
root: ???
path: ???
resize: [480, 640]
features: sift
max_keypoints: 1024
weights: null
nms_radius: 4
keypoint_threshold: 0.005
remove_borders: 4
