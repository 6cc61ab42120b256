#include "runner/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cairn_find(cairn_findings *findings, const char *subject, const char *format, ...) {
    for (int i = 0; i < findings->list.count; i++)
        if (!strcmp(findings->list.at[i].subject, subject))
            return;
    char text[sizeof(cairn_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    CAIRN_PUSH(findings->arena, &findings->list,
               (cairn_finding){subject, cairn_arena_printf(findings->arena, "%s", text)});
}
