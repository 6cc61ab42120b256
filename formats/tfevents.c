#include "formats/tfevents.h"

#include "core/dtype.h"

#include <endian.h>
#include <time.h>

/* The numbers of fields and of enum values, from TensorBoard's event.proto, summary.proto and tensor.proto. */
enum { EVENT_TIME = 1, EVENT_STEP = 2, EVENT_VERSION = 3, EVENT_SUMMARY = 5, EVENT_SESSION = 7 };
enum { SESSION_STATUS = 1, STATUS_START = 1, SUMMARY_VALUE = 1 };
enum { VALUE_TAG = 1, VALUE_SCALAR = 2, VALUE_IMAGE = 4, VALUE_TENSOR = 8, VALUE_METADATA = 9 };
enum { IMAGE_HEIGHT = 1, IMAGE_WIDTH = 2, IMAGE_CHANNELS = 3, IMAGE_FILE = 4 };
enum { TENSOR_TYPE = 1, TYPE_STRING = 7, TENSOR_STRING = 8, METADATA_PLUGIN = 1, PLUGIN_NAME = 1 };

typedef enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 } wire_type;

enum { LENGTH_BYTES = 8, CHECK_BYTES = 4, HEAD_BYTES = LENGTH_BYTES + CHECK_BYTES };

static cairn_bytes join_all(cairn_arena *arena, const cairn_bytes *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += parts[i].size;
    char *data = cairn_arena_alloc(arena, size + 1), *end = data;
    for (int i = 0; i < count; i++)
        end = mempcpy(end, parts[i].data, parts[i].size);
    return (cairn_bytes){data, size};
}

#define JOIN(arena, ...) join_all(arena, (cairn_bytes[]){__VA_ARGS__}, CAIRN_COUNT(((cairn_bytes[]){__VA_ARGS__})))

static cairn_bytes little_endian(cairn_arena *arena, uint64_t value, size_t size) {
    value = htole64(value);
    return (cairn_bytes){cairn_arena_copy(arena, &value, size), size};
}

static cairn_bytes varint(cairn_arena *arena, uint64_t value) {
    cairn_bytes bytes = {cairn_arena_alloc(arena, 10), 0};
    for (; value >= 0x80; value >>= 7)
        bytes.data[bytes.size++] = (char)(value | 0x80);
    bytes.data[bytes.size++] = (char)value;
    return bytes;
}

static unsigned key_of(unsigned number, wire_type type) {
    return number << 3 | type;
}

static cairn_bytes field(cairn_arena *arena, unsigned number, wire_type type, cairn_bytes value) {
    return JOIN(arena, varint(arena, key_of(number, type)), value);
}

static cairn_bytes integer(cairn_arena *arena, unsigned number, uint64_t value) {
    return field(arena, number, VARINT, varint(arena, value));
}

static cairn_bytes sized(cairn_arena *arena, unsigned number, cairn_bytes value) {
    return JOIN(arena, varint(arena, key_of(number, SIZED)), varint(arena, value.size), value);
}

static cairn_bytes string(cairn_arena *arena, unsigned number, const char *text) {
    return sized(arena, number, (cairn_bytes){(char *)text, strlen(text)});
}

static void add_value(cairn_event *event, const char *tag, cairn_bytes content) {
    cairn_arena *arena = event->arena;
    CAIRN_PUSH(arena, &event->values, sized(arena, SUMMARY_VALUE, JOIN(arena, string(arena, VALUE_TAG, tag), content)));
}

void cairn_event_add_scalar(cairn_event *event, const char *tag, float value) {
    cairn_arena *arena = event->arena;
    add_value(event, tag,
              field(arena, VALUE_SCALAR, FIXED32, little_endian(arena, cairn_bits_of(value), sizeof value)));
}

void cairn_event_add_png(cairn_event *event, const char *tag, cairn_bytes png) {
    cairn_arena *arena = event->arena;
    uint32_t words[6] = {0}; /* a PNG's fifth and sixth are its width and height */
    if (png.size >= sizeof words)
        memcpy(words, png.data, sizeof words);
    cairn_bytes image =
        JOIN(arena, integer(arena, IMAGE_HEIGHT, be32toh(words[5])), integer(arena, IMAGE_WIDTH, be32toh(words[4])),
             integer(arena, IMAGE_CHANNELS, 3), sized(arena, IMAGE_FILE, png));
    add_value(event, tag, sized(arena, VALUE_IMAGE, image));
}

void cairn_event_add_markdown(cairn_event *event, const char *tag, const char *text) {
    cairn_arena *arena = event->arena;
    cairn_bytes tensor = JOIN(arena, integer(arena, TENSOR_TYPE, TYPE_STRING), string(arena, TENSOR_STRING, text));
    cairn_bytes plugin = sized(arena, METADATA_PLUGIN, string(arena, PLUGIN_NAME, "text"));
    add_value(event, tag, JOIN(arena, sized(arena, VALUE_TENSOR, tensor), sized(arena, VALUE_METADATA, plugin)));
}

/* CRC-32C, with the rotation and offset that the format adds. */
static uint32_t checksum(cairn_bytes bytes) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= (uint8_t)bytes.data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0x82F63B78 & -(crc & 1));
    }
    crc = ~crc;
    return (crc >> 15 | crc << 17) + 0xA282EAD8;
}

static cairn_bytes record(cairn_arena *arena, int64_t step, cairn_bytes content) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    union {
        double seconds;
        uint64_t bits;
    } time = {(double)now.tv_sec + 1e-9 * (double)now.tv_nsec};
    cairn_bytes event = JOIN(arena, field(arena, EVENT_TIME, FIXED64, little_endian(arena, time.bits, sizeof time)),
                             integer(arena, EVENT_STEP, (uint64_t)step), content);
    cairn_bytes length = little_endian(arena, event.size, LENGTH_BYTES);
    return JOIN(arena, length, little_endian(arena, checksum(length), CHECK_BYTES), event,
                little_endian(arena, checksum(event), CHECK_BYTES));
}

cairn_bytes cairn_event_record(const cairn_event *event) {
    cairn_arena *arena = event->arena;
    return record(arena, event->step,
                  sized(arena, EVENT_SUMMARY, join_all(arena, event->values.at, event->values.count)));
}

cairn_bytes cairn_events_opening(cairn_arena *arena, int64_t first_step) {
    return JOIN(arena, record(arena, 0, string(arena, EVENT_VERSION, "brain.Event:2")),
                record(arena, first_step, sized(arena, EVENT_SESSION, integer(arena, SESSION_STATUS, STATUS_START))));
}

/* Reading. What lies past the end reads as nothing. */

static cairn_bytes take(cairn_bytes *rest, uint64_t size) {
    cairn_bytes taken = {rest->data, size < rest->size ? size : rest->size};
    *rest = (cairn_bytes){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

static uint64_t number_in(cairn_bytes bytes) {
    uint64_t value = 0;
    memcpy(&value, bytes.data, bytes.size);
    return le64toh(value);
}

static uint64_t take_varint(cairn_bytes *rest) {
    uint64_t value = 0, byte = 0x80;
    for (int shift = 0; shift < 64 && byte & 0x80; shift += 7) {
        byte = number_in(take(rest, 1));
        value |= (byte & 0x7F) << shift;
    }
    return value;
}

/* Empty unless the message begins with that field. */
static cairn_bytes first_field(cairn_bytes message, unsigned number) {
    uint64_t size = take_varint(&message) == key_of(number, SIZED) ? take_varint(&message) : 0;
    return take(&message, size);
}

bool cairn_event_take(cairn_bytes *rest, cairn_event_label *label) {
    if (rest->size < HEAD_BYTES + CHECK_BYTES)
        return false;
    cairn_bytes after = *rest, length = take(&after, LENGTH_BYTES);
    if (number_in(take(&after, CHECK_BYTES)) != checksum(length) || number_in(length) > after.size - CHECK_BYTES)
        return false;
    cairn_bytes event = take(&after, number_in(length));
    take(&after, CHECK_BYTES);
    *rest = after;

    take(&event, 1 + sizeof(double) + 1); /* the time, and the step's key */
    label->step = (int64_t)take_varint(&event);
    label->tag = first_field(first_field(first_field(event, EVENT_SUMMARY), SUMMARY_VALUE), VALUE_TAG);
    return true;
}
