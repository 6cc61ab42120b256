_target_: detection
results: detections
mask_threshold: 0.5
picture: true
picture_threshold: 0.3
