# @package _global_
# BOP 2020's "synt+real" refiner for T-LESS, which continues from that of cosypose_refiner:
#   ./run train experiment=cosypose_tless_real dataset.root=DIR trainer.loadckpt=FILE
# For the coarse model, add model.TCO_input_generator=fixed+trans_noise.
defaults:
  - cosypose_refiner
  - override /dataset: mix

dataset:
  crop: [540, 720]
  members:
    rendered: {_target_: bop, root: ., models: models_cad, val_split: test_primesense, repeat: 4}
    real: {_target_: bop, root: ., models: models_cad, train_split: train_primesense, validate: false}
trainer:
  loadckpt: ???
