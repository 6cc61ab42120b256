_target_: flow
flo: true
kitti: true
picture: true
