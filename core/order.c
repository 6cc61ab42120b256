#include "core/order.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Moves both past their numbers, which may have any length. */
static int compare_numbers(const char **a, const char **b) {
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_digits = strspn(*a, "0123456789"), b_digits = strspn(*b, "0123456789");
    int order = a_digits == b_digits ? strncmp(*a, *b, a_digits) : a_digits < b_digits ? -1 : 1;
    *a += a_digits;
    *b += b_digits;
    return order;
}

int cairn_counting_order(const char *a, const char *b) {
    int order = 0;
    for (const char *x = a, *y = b; !order && (*x || *y);)
        order = isdigit((unsigned char)*x) && isdigit((unsigned char)*y) ? compare_numbers(&x, &y)
                                                                         : (unsigned char)*x++ - (unsigned char)*y++;
    return order ? order : strcmp(a, b);
}

int cairn_by_counting_order(const void *a, const void *b) {
    return cairn_counting_order(*(const char *const *)a, *(const char *const *)b);
}

int cairn_by_name_in_any_case(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}
