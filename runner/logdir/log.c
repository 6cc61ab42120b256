#include "runner/logdir/log.h"

#include "runner/commands/called.h"
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

bool cairn_log_open(cairn_log *log, const char *path, cairn_error *error) {
    log->file = fopen(path, "ae");
    return log->file || cairn_fail(error, "cannot write %s: %s", path, strerror(errno));
}

void cairn_log_close(cairn_log *log) {
    if (log->file)
        fclose(log->file);
    log->file = NULL;
}

static CAIRN_PRINTF(2, 0) void keep(const cairn_log *log, const char *format, va_list args) {
    if (!log->file)
        return;
    flockfile(log->file); /* a save writes its line from another thread */
    fprintf(log->file, "%s  ", cairn_time_text().text);
    vfprintf(log->file, format, args);
    fputc('\n', log->file);
    fflush(log->file);
    funlockfile(log->file);
}

void cairn_log_keep(const cairn_log *log, const char *format, ...) {
    va_list args;
    va_start(args, format);
    keep(log, format, args);
    va_end(args);
}

void cairn_log_say(const cairn_log *log, const char *format, ...) {
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    cairn_live_line_clear();
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    keep(log, format, again);
    va_end(again);
    va_end(args);
}

bool cairn_has_live_line(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

void cairn_live_line(const char *format, ...) {
    if (!cairn_has_live_line())
        return;
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    struct winsize window;
    int columns = !ioctl(STDERR_FILENO, TIOCGWINSZ, &window) && window.ws_col ? window.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line); /* text in the last column makes some terminals wrap */
}

void cairn_live_line_clear(void) {
    cairn_live_line("%s", "");
}

cairn_label cairn_duration_text(double seconds) {
    cairn_label label;
    long whole = (long)(seconds + 0.5), minutes = whole / 60, hours = minutes / 60;
    if (!minutes)
        snprintf(label.text, sizeof label.text, "%lds", whole);
    else if (!hours)
        snprintf(label.text, sizeof label.text, "%ldm%02lds", minutes, whole % 60);
    else if (hours < 24)
        snprintf(label.text, sizeof label.text, "%ldh%02ldm", hours, minutes % 60);
    else
        snprintf(label.text, sizeof label.text, "%ldd%02ldh", hours / 24, hours % 24);
    return label;
}

cairn_label cairn_time_text(void) {
    cairn_label label;
    time_t now = time(NULL);
    struct tm local;
    strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%S%z", localtime_r(&now, &local));
    return label;
}

const char *cairn_data_text(cairn_arena *arena, const char *notice) {
    char *rest = cairn_as_called(arena, notice);
    const char *text = cairn_arena_printf(arena, "data:   %s", strsep(&rest, "\n"));
    while (rest)
        text = cairn_arena_printf(arena, "%s\n        %s", text, strsep(&rest, "\n"));
    return text;
}

const char *cairn_set_text(cairn_arena *arena, const cairn_source *set) {
    return cairn_arena_printf(arena, "%s, %" PRId64 " sample%s", set->label, set->count, set->count == 1 ? "" : "s");
}

const char *cairn_scores_text(cairn_arena *arena, const cairn_scores *scores) {
    const char *text = "";
    for (int i = 0; i < scores->count; i++)
        text = cairn_arena_printf(arena, "%s  %s %.4g", text, scores->at[i].name, scores->at[i].value);
    return text;
}

const char *cairn_shell_path(cairn_arena *arena, const char *path) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    if (*path == '-')
        path = cairn_arena_printf(arena, "./%s", path);
    if (!path[strspn(path, plain)])
        return path;
    char *inside = CAIRN_NEW(arena, char, 4 * strlen(path) + 1), *end = inside;
    for (; *path; path++)
        if (*path == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *path;
    return cairn_arena_printf(arena, "'%s'", inside);
}
