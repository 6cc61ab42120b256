# @package scheduler
pct_start: 0.05
extra_steps: 100
