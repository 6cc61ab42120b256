# @package scheduler
step_size: 10000
gamma: 0.8
