_target_: synthetic_flow
crop: [64, 64]
max_motion: 16.0
surfaces: 4
train_samples: 10000
val_samples: 16
