/* Orders of names. */
#pragma once

/* Compares as strcmp does, but a run of digits by its value: "f9" < "f010" < "f11". strverscmp takes a leading zero for
 * the start of a fraction. Only equal names give 0. */
int cairn_counting_order(const char *a, const char *b);

/* For qsort and bsearch over an array of names. */
int cairn_by_counting_order(const void *a, const void *b);
int cairn_by_name_in_any_case(const void *a, const void *b);
