_target_: mix
members: {}
root: null
crop: []
