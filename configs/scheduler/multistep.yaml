_target_: multistep
milestones: []
gamma: 0.1
interval: step
warmup_steps: 0
warmup_epochs: null
