# @package model
# As in the released weights, it orders the flow.
defaults:
  - beta

lbp_on_disparity: false
