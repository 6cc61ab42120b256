_target_: constant
warmup_steps: 0
warmup_epochs: null
