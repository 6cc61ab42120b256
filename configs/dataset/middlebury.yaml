_target_: middlebury
root: ???
resolution: auto
crop: [384, 1000]
val_fraction: 0.0
skip_unpaired: false
