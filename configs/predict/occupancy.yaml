_target_: occupancy
calib: null
cameras: []
resize_shape: [400, 880]
roi_scale: [-8.0, 10.0, -3.0, 3.0, 0.0, 30.0]
level: 3
threshold: 0.5
picture: true
