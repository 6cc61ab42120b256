# @package _global_
# The learning rate grows with the batch, and the steps shrink, so that every job sees 400 samples:
# ./run train experiment=batch_scaling
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataloader.batch_size: 1,2,4
      optimizer.lr: 1e-4,2e-4,4e-4
      trainer.steps: 400,200,100
      trainer.seed: 0,1
    zip: [dataloader.batch_size, optimizer.lr, trainer.steps]
