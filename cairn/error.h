/* Errors as values. A function that can fail takes a cairn_error last and returns false or NULL; only main prints. */
#pragma once

#include <stdbool.h>

#define CAIRN_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define CAIRN_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* The values are the process's exit statuses. */
typedef enum {
    CAIRN_OK = 0,
    CAIRN_FAILED = 1,  /* at run time */
    CAIRN_REFUSED = 2, /* a bad command or config, found before anything is written */
} cairn_status;

/* Start it as {0}. It keeps the first error. The message says where and what; further lines, each indented by two
 * spaces, say what to do. It has no "error:" in front and no newline at its end. */
typedef struct {
    cairn_status status;
    bool shared; /* every rank of the run has it, so that none needs to tell the others */
    char message[4096];
} cairn_error;

void cairn_error_set(cairn_error *error, cairn_status status, const char *format, ...) CAIRN_PRINTF(3, 4);

/* Adds an indented line of advice to the stored message. */
void cairn_error_advise(cairn_error *error, const char *format, ...) CAIRN_PRINTF(2, 3);

static inline bool cairn_false(void) {
    return false;
}

/* Both are false, for `return cairn_fail(error, ...)`. They are macros so that static analysis sees that. */
#define cairn_fail(error, ...) (cairn_error_set(error, CAIRN_FAILED, __VA_ARGS__), cairn_false())
#define cairn_refuse(error, ...) (cairn_error_set(error, CAIRN_REFUSED, __VA_ARGS__), cairn_false())
