# @package scheduler
eta_min: 1.0e-8
