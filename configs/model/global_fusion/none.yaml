# @package model
global_fusion: none
