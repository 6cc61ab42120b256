_target_: cosine
eta_min: 0.0
warmup_steps: 0
warmup_epochs: null
