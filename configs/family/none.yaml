# @package _global_
# For a model that has no settings under tuned/.
