# @package model
context: base
