# @package scheduler
interval: epoch
warmup_epochs: 50
milestones: [250, 450]
