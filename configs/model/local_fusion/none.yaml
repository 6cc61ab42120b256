# @package model
local_fusion: none
