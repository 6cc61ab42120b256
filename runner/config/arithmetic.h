/* Arithmetic with Python's rules, and none of the rest of Python: ${mul:${a},2}, ${eval:'(${a} + 1) // 2'}. */
#pragma once

#include "core/suggest.h"
#include "runner/config/node.h"

typedef struct cairn_operation cairn_operation;

/* NULL if there is none of that name; then each name has been offered to `suggestion`. */
const cairn_operation *cairn_operation_find(const char *name, cairn_suggestion *suggestion);

/* An argument is a number, or text that holds a formula. `*result` keeps its origin. A refusal names no place. */
bool cairn_operation_apply(const cairn_operation *operation, const cairn_config *const *arguments, int count,
                           cairn_config *result, cairn_error *error);
