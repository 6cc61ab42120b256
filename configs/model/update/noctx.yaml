# @package model
update: noctx
stop_freeze_bn: true
