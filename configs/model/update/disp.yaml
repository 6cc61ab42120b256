# @package model
update: disp
stop_freeze_bn: true
