_target_: onecycle
pct_start: 0.3
anneal_strategy: cos
div_factor: 25.0
final_div_factor: 1.0e+4
extra_steps: 0
warmup_steps: 0
warmup_epochs: null
