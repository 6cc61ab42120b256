_target_: synthetic_stereo
crop: [48, 96]
min_disparity: 1.0
max_disparity: 16.0
surfaces: 4
train_samples: 10000
val_samples: 16
