# @package model
features: base
