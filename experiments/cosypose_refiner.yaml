# @package _global_
# The refiner of the paper and of the BOP 2020 entry, on one data set's rendered images:
#   ./run train experiment=cosypose_refiner dataset.root=DIR dataset.backgrounds=VOC2012/JPEGImages
defaults:
  - cosypose_coarse

model:
  TCO_input_generator: gt+noise
