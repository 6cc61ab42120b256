#include "formats/ply_reader.h"

#include "core/dtype.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const cairn_ply_type types[] = {
    {"char", "int8", 1, false, true},      {"uchar", "uint8", 1, false, false},  {"short", "int16", 2, false, true},
    {"ushort", "uint16", 2, false, false}, {"int", "int32", 4, false, true},     {"uint", "uint32", 4, false, false},
    {"float", "float32", 4, true, true},   {"double", "float64", 8, true, true},
};

static const cairn_ply_type *type_named(const char *name) {
    for (int i = 0; i < CAIRN_COUNT(types); i++)
        if (!strcasecmp(name, types[i].name) || !strcasecmp(name, types[i].other_name))
            return &types[i];
    return NULL;
}

/* Empty at the end of the line. */
static const char *next_word(char **line) {
    char *word = *line + strspn(*line, " \t"), *end = word + strcspn(word, " \t");
    *line = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* Without the space at its end. NULL if no whole line is left. */
static char *next_line(cairn_ply_reader *reader) {
    char *line = reader->next, *end = memchr(line, '\n', (size_t)(reader->end - line));
    if (!end)
        return NULL;
    reader->next = end + 1;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static bool read_format(cairn_ply_reader *reader, char *line, cairn_error *error) {
    static const char *const names[] = {[CAIRN_PLY_ASCII] = "ascii",
                                        [CAIRN_PLY_LITTLE_ENDIAN] = "binary_little_endian",
                                        [CAIRN_PLY_BIG_ENDIAN] = "binary_big_endian"};
    const char *name = next_word(&line);
    for (int format = CAIRN_PLY_ASCII; format < CAIRN_COUNT(names); format++)
        if (!strcasecmp(name, names[format]))
            reader->format = format;
    return reader->format || cairn_fail(error, "the format %.40s is not known", name);
}

static bool read_element(cairn_ply_reader *reader, char *line, cairn_error *error) {
    if (reader->element_count == CAIRN_PLY_MOST_ELEMENTS)
        return cairn_fail(error, "there are more than %d elements", CAIRN_PLY_MOST_ELEMENTS);
    cairn_ply_element *element = &reader->elements[reader->element_count++];
    element->name = next_word(&line);
    char *end;
    element->rows = strtoll(line, &end, 10);
    if (end == line || *end || element->rows < 0)
        return cairn_fail(error, "element %.40s needs a count", element->name);
    return element->rows <= reader->end - reader->next ||
           cairn_fail(error, "the file is too short for %.40s of element %.40s", line, element->name);
}

static bool read_property(cairn_ply_reader *reader, char *line, cairn_error *error) {
    if (!reader->element_count)
        return cairn_fail(error, "a property comes before any element");
    cairn_ply_element *element = &reader->elements[reader->element_count - 1];
    if (element->count == CAIRN_PLY_MOST_PROPERTIES)
        return cairn_fail(error, "an element has more than %d properties", CAIRN_PLY_MOST_PROPERTIES);
    cairn_ply_property *property = &element->at[element->count++];
    const char *word = next_word(&line);
    bool is_list = !strcasecmp(word, "list");
    property->length_type = is_list ? type_named(next_word(&line)) : NULL;
    property->type = type_named(is_list ? next_word(&line) : word);
    property->name = next_word(&line);
    return (property->type && (!is_list || property->length_type)) ||
           cairn_fail(error, "the type of property %.40s is not known", property->name);
}

static bool read_header_line(cairn_ply_reader *reader, char *line, cairn_error *error) {
    const char *keyword = next_word(&line);
    if (!strcasecmp(keyword, "format"))
        return read_format(reader, line, error);
    if (!strcasecmp(keyword, "element"))
        return read_element(reader, line, error);
    if (!strcasecmp(keyword, "property"))
        return read_property(reader, line, error);
    if (!strcasecmp(keyword, "comment") && !strcasecmp(next_word(&line), "TextureFile") && !reader->texture_count++)
        reader->texture = line + strspn(line, " \t");
    return true;
}

bool cairn_ply_start(cairn_bytes bytes, cairn_ply_reader *reader, cairn_error *error) {
    *reader = (cairn_ply_reader){.next = bytes.data, .end = bytes.data + bytes.size};
    if (!strncmp(reader->next, "\xEF\xBB\xBF", 3))
        reader->next += 3;
    char *line = next_line(reader);
    if (!line || strcasecmp(line, "ply"))
        return cairn_fail(error, "this is not a PLY file: its first line is not `ply`");
    for (int number = 2; (line = next_line(reader)); number++) {
        if (!strcasecmp(line, "end_header"))
            return reader->format || cairn_fail(error, "the header states no format");
        if (!read_header_line(reader, line, error)) {
            cairn_error_prefix(error, "line %d: ", number);
            return false;
        }
    }
    return cairn_fail(error, "the header has no end_header");
}

static double value_of_bits(uint64_t bits, const cairn_ply_type *type) {
    if (type->is_float && type->bytes == sizeof(float))
        return cairn_float_of((uint32_t)bits);
    if (type->is_float) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    double range = ldexp(1, 8 * type->bytes);
    return type->is_signed && (double)bits >= range / 2 ? (double)bits - range : (double)bits;
}

static bool read_text_number(cairn_ply_reader *reader, double *value, cairn_error *error) {
    char *start = reader->next + strspn(reader->next, " \t\r\n");
    if (start == reader->end)
        return cairn_fail(error, "the file ends early");
    *value = strtod(start, &reader->next);
    return (reader->next > start && (reader->next == reader->end || isspace((unsigned char)*reader->next))) ||
           cairn_fail(error, "a value is not a number");
}

bool cairn_ply_number(cairn_ply_reader *reader, const cairn_ply_type *type, double *value, cairn_error *error) {
    if (reader->format == CAIRN_PLY_ASCII)
        return read_text_number(reader, value, error);
    if (reader->end - reader->next < type->bytes)
        return cairn_fail(error, "the file ends early");
    uint64_t bits = 0;
    for (int i = 0; i < type->bytes; i++)
        bits = bits << 8 | (uint8_t)reader->next[reader->format == CAIRN_PLY_BIG_ENDIAN ? i : type->bytes - 1 - i];
    reader->next += type->bytes;
    *value = value_of_bits(bits, type);
    return true;
}
