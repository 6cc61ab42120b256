_target_: warmup
warmup_steps: 500
warmup_epochs: null
