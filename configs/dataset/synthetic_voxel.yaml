_target_: synthetic_voxel
crop: [64, 128]
surfaces: 4
train_samples: 10000
val_samples: 16
roi_scale: [-8.0, 10.0, -3.0, 3.0, 0.0, 30.0]
