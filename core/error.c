#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(cairn_error *error, const char *text) {
    size_t used = strlen(error->message), length = strnlen(text, sizeof error->message - used - 1);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

void cairn_error_set(cairn_error *error, cairn_status status, const char *format, ...) {
    if (error->status != CAIRN_OK)
        return;
    error->status = status;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
}

void cairn_error_prefix(cairn_error *error, const char *format, ...) {
    cairn_error before = *error;
    va_list args;
    va_start(args, format);
    vsnprintf(error->message, sizeof error->message, format, args);
    va_end(args);
    append(error, before.message);
}

void cairn_error_advise(cairn_error *error, const char *format, ...) {
    append(error, "\n  ");
    size_t used = strlen(error->message);
    va_list args;
    va_start(args, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, args);
    va_end(args);
}
