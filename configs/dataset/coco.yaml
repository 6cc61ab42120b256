_target_: coco
root: ???
train_json: annotations/instances_train2017.json
train_folder: train2017
val_json: annotations/instances_val2017.json
val_folder: val2017
val_fraction: 0.0
val_images: 0
crop: [480, 640]
augment: true
max_instances: 64
skip_empty: false
skip_unpaired: false
ids_as_labels: false
