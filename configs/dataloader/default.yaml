batch_size: 8
shuffle: true
workers: 2
epoch_size: null
val_batch_size: 1
skip_damaged: 0
