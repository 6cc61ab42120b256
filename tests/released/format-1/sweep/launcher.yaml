_target_: local
