#include "formats/lines.h"

#include <string.h>

bool cairn_lines_start(const char *path, cairn_bytes text, cairn_lines *lines, cairn_error *error) {
    static const char mark[] = "\xEF\xBB\xBF";
    *lines = (cairn_lines){.rest = text.data + (strncmp(text.data, mark, strlen(mark)) ? 0 : strlen(mark))};
    return strlen(text.data) == text.size || cairn_fail(error, "%s is not plain text\n  save it as UTF-8", path);
}

char *cairn_lines_next(cairn_lines *lines) {
    char *line = lines->rest, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    lines->rest = end + (!strncmp(end, "\r\n", 2) ? 2 : *end != '\0');
    lines->number++;
    *end = '\0';
    return line;
}
