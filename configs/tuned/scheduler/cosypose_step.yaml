# @package scheduler
# The published schedule: its 500 epochs count from the end of the warm-up.
interval: epoch
warmup_epochs: 50
delay: 50
step_size: 500
