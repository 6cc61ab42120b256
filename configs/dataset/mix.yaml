_target_: mix
members: {}
crop: []
