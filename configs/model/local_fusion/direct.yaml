# @package model
local_fusion: direct
