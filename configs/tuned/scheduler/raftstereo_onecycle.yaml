# @package scheduler
pct_start: 0.01
anneal_strategy: linear
extra_steps: 100
