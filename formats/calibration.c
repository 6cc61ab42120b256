#include "formats/calibration.h"

#include "formats/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define SEPARATORS BLANKS "[];,"

static void add_line(cairn_calibration *file, char *text, int line, cairn_arena *arena) {
    char *key = text + strspn(text, BLANKS), *key_end = key + strcspn(key, BLANKS "=:");
    char *sign = key_end + strspn(key_end, BLANKS);
    if (*sign != '=' && *sign != ':')
        return;
    *key_end = '\0';
    CAIRN_PUSH(arena, &file->entries, (cairn_calibration_entry){key, sign + 1, line});
}

bool cairn_calibration_parse(const char *path, cairn_bytes text, cairn_arena *arena, cairn_calibration *file,
                             cairn_error *error) {
    cairn_lines lines;
    if (!cairn_lines_start(path, (cairn_bytes){cairn_arena_copy(arena, text.data, text.size + 1), text.size}, &lines,
                           error))
        return false;
    *file = (cairn_calibration){.path = path};
    for (char *line; (line = cairn_lines_next(&lines));)
        add_line(file, line, lines.number, arena);
    return true;
}

bool cairn_calibration_read(const char *path, cairn_arena *arena, cairn_calibration *file, cairn_error *error) {
    cairn_bytes text;
    return cairn_read_file(arena, path, CAIRN_MAX_CALIBRATION_BYTES, &text, error) &&
           cairn_calibration_parse(path, text, arena, file, error);
}

/* The index of the first entry from `start` on that has the key, or the count. */
static int find(const cairn_calibration *file, const char *key, int start) {
    while (start < file->entries.count && strcasecmp(file->entries.at[start].key, key) != 0)
        start++;
    return start;
}

bool cairn_calibration_has(const cairn_calibration *file, const char *key) {
    return find(file, key, 0) < file->entries.count;
}

static bool parse_numbers(const char *text, int count, double *numbers) {
    for (int i = 0; i < count; i++) {
        text += strspn(text, SEPARATORS);
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !strchr(SEPARATORS "#", *end) || !isfinite(numbers[i]))
            return false;
        text = end;
    }
    text += strspn(text, SEPARATORS);
    return !*text || *text == '#';
}

bool cairn_calibration_numbers(const cairn_calibration *file, const char *key, int count, double *numbers,
                               cairn_error *error) {
    int first = find(file, key, 0), second = find(file, key, first + 1);
    if (first == file->entries.count)
        return cairn_fail(error, "%s has no %s", file->path, key);
    const cairn_calibration_entry *entry = &file->entries.at[first];
    if (second < file->entries.count)
        return cairn_fail(error, "%s:%d: %s was given already, in line %d\n  keep one of the two", file->path,
                          file->entries.at[second].line, key, entry->line);
    return parse_numbers(entry->value, count, numbers) ||
           cairn_fail(error, "%s:%d: %s must be %d number%s, with a point for decimals, but is: %.200s", file->path,
                      entry->line, key, count, count == 1 ? "" : "s", entry->value + strspn(entry->value, BLANKS));
}
