#include "runner/config/casts.h"

#include "runner/config/print.h"
#include "runner/config/scalar.h"

#include <math.h>
#include <strings.h>

/* Text is read as a number first, and a boolean counts as 0 or 1. */
static cairn_config *as_number(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->kind == CAIRN_CONFIG_BOOL)
        return cairn_config_int(arena, scalar->truth, scalar->origin);
    cairn_error too_large = {0};
    cairn_config *number = scalar->text
                               ? cairn_scalar(arena, CAIRN_WORDS_OVERRIDE, scalar->text, scalar->origin, &too_large)
                               : cairn_config_copy(arena, scalar);
    return number && cairn_config_is_number(number) ? number : NULL;
}

cairn_config *cairn_cast_int(cairn_arena *arena, const cairn_config *scalar) {
    cairn_config *number = as_number(arena, scalar);
    if (!number || number->kind == CAIRN_CONFIG_INT)
        return number;
    bool fits = !scalar->text && fabs(number->real) < 0x1p63;
    return fits ? cairn_config_int(arena, (int64_t)number->real, scalar->origin) : NULL;
}

cairn_config *cairn_cast_float(cairn_arena *arena, const cairn_config *scalar) {
    const cairn_config *number = as_number(arena, scalar);
    return number ? cairn_config_float(arena, cairn_config_number(number), scalar->origin) : NULL;
}

cairn_config *cairn_cast_str(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->text)
        return cairn_config_copy(arena, scalar);
    const char *text = (scalar->kind == CAIRN_CONFIG_BOOL ? cairn_config_json : cairn_config_str)(arena, scalar);
    return cairn_config_text(arena, text, scalar->origin);
}

cairn_config *cairn_cast_bool(cairn_arena *arena, const cairn_config *scalar) {
    if (scalar->text) {
        bool truth = !strcasecmp(scalar->text, "true");
        return truth || !strcasecmp(scalar->text, "false") ? cairn_config_bool(arena, truth, scalar->origin) : NULL;
    }
    if (scalar->kind == CAIRN_CONFIG_NULL)
        return cairn_config_bool(arena, false, scalar->origin);
    const cairn_config *number = as_number(arena, scalar);
    return number ? cairn_config_bool(arena, cairn_config_number(number) != 0, scalar->origin) : NULL;
}
