_target_: flow
flo: true
kitti: true
colour: true
