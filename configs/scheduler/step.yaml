_target_: step
step_size: 1000
gamma: 0.1
delay: 0
interval: step
warmup_steps: 0
warmup_epochs: null
