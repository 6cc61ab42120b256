_target_: matching
resize: [640]
picture: true
