# A model's file chooses its family, dataset, optimizer, scheduler and options for prediction. The settings that suit
# each of those choices lie under tuned/, so that optimizer=sgd or a real dataset leaves none of another's behind.
defaults:
  - _self_
  - trainer: default
  - dataloader: default
  - dist: default
  - dataset: hdf5
  - optimizer: adamw
  - scheduler: constant
  - predict: null
  - family: none
  - model: raftstereo
  - optional tuned/optimizer: ${family}_${optimizer}
  - optional tuned/scheduler: ${family}_${scheduler}
  - optional tuned/dataset: ${family}_${dataset}
  - experiment: null

plugins: [] # shared libraries with components of your own; `run new` starts one
