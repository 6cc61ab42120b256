_target_: pose
objects: null
meshes: null
mesh_unit: 0.001
intrinsics: []
results: poses
picture: true
