_target_: stereo
pfm: true
colour: true
