# @package model
update: base
