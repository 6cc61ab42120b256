/* The op `attention`, as a back end's own kernel sees it. Each operand and the result are [samples, heads, tokens,
 * width]. */
#pragma once

enum { CAIRN_QUERIES, CAIRN_KEYS, CAIRN_VALUES, CAIRN_KEY_COUNTS }; /* its inputs; the last is optional */
