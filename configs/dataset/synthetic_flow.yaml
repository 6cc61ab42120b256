_target_: synthetic_flow
crop: [192, 192]
max_motion: 32.0
surfaces: 4
train_samples: 10000
val_samples: 16
