# @package _global_
# BOP 2020's "synt+real" detector for T-LESS, which continues from that of cosypose_detector:
#   ./run train experiment=cosypose_detector_tless_real dataset.root=DIR trainer.loadckpt=FILE
defaults:
  - cosypose_detector
  - override /dataset: mix

dataset:
  root: ???
  crop: [540, 720]
  members:
    rendered: {_target_: bop, root: ., models: models_cad, val_split: test_primesense, repeat: 4}
    real: {_target_: bop, root: ., models: models_cad, train_split: train_primesense, validate: false}
trainer:
  reinit: []
