_target_: synthetic_detection
crop: [96, 128]
surfaces: 4
train_samples: 10000
val_samples: 16
objects: 4
max_instances: 4
