/* A pickle is a program for a stack machine; Python's pickletools module describes each instruction. */
#include "formats/pickle.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME = 512, NEWEST_PROTOCOL = 5, STOP = '.' };

typedef cairn_pickle_value value;

/* After a fault it goes on with harmless values until the instruction ends, so that only the main loop checks. */
typedef struct {
    cairn_arena *arena;
    FILE *stream;
    int64_t position, available;
    cairn_pickle_values stack, memo, references;
    CAIRN_LIST(int) marks;
    const char *fault;
} machine;

static void fail(machine *m, const char *fault) {
    if (!m->fault)
        m->fault = fault;
}

static bool has_bytes(machine *m, uint64_t count) {
    if (count > (uint64_t)(m->available - m->position))
        fail(m, "is cut short");
    else if (count > (uint64_t)(CAIRN_PICKLE_MAX_BYTES - m->position))
        fail(m, cairn_arena_printf(m->arena, "passes the limit of %d MiB", CAIRN_PICKLE_MAX_BYTES >> 20));
    return !m->fault;
}

static void read_bytes(machine *m, void *into, size_t count) {
    if (!has_bytes(m, count))
        return;
    if (fread(into, 1, count, m->stream) != count)
        fail(m, "is cut short");
    m->position += (int64_t)count;
}

static uint64_t read_unsigned(machine *m, int bytes) {
    uint64_t number = 0;
    read_bytes(m, &number, (size_t)bytes);
    return number;
}

static const char *read_text(machine *m, uint64_t length) {
    if (!has_bytes(m, length))
        return "";
    char *text = cairn_arena_alloc(m->arena, length + 1);
    read_bytes(m, text, length);
    return text;
}

static const char *read_line(machine *m) {
    char line[MAX_NAME];
    int length = 0;
    for (char next; (next = (char)read_unsigned(m, 1)) != '\n' && !m->fault;)
        if (length < MAX_NAME)
            line[length++] = next;
    return cairn_arena_printf(m->arena, "%.*s", length, line);
}

static value *make(machine *m, cairn_pickle_kind kind) {
    return cairn_arena_copy(m->arena, &(value){.kind = kind, .text = ""}, sizeof(value));
}

static value *push(machine *m, value *item) {
    CAIRN_PUSH(m->arena, &m->stack, item);
    return item;
}

/* What lies under the last mark is out of reach. */
static bool has_values(machine *m, int count) {
    if (m->stack.count - count < (m->marks.count ? m->marks.at[m->marks.count - 1] : 0))
        fail(m, "takes a value that it has not made");
    return !m->fault;
}

static value *top(machine *m) {
    return has_values(m, 1) ? m->stack.at[m->stack.count - 1] : make(m, CAIRN_PICKLE_OTHER);
}

static value *pop(machine *m) {
    value *item = top(m);
    m->stack.count -= !m->fault;
    return item;
}

enum { TO_MARK = -1 };

/* Pops `count` values, or all down to the last mark. The result is valid until the next push. */
static cairn_pickle_values pop_many(machine *m, int count) {
    if (count == TO_MARK && !m->marks.count)
        fail(m, "takes a mark that it has not set");
    else if (count == TO_MARK)
        count = m->stack.count - m->marks.at[--m->marks.count];
    if (!has_values(m, count) || !count)
        return (cairn_pickle_values){0};
    m->stack.count -= count;
    return (cairn_pickle_values){.at = m->stack.at + m->stack.count, .count = count};
}

static value *with_items(machine *m, value *container, cairn_pickle_values items) {
    for (int i = 0; i < items.count; i++)
        CAIRN_PUSH(m->arena, &container->items, items.at[i]);
    return container;
}

/* The instructions. Each takes the operand of its row in the table below. */

static void skip(machine *m, int bytes) {
    read_unsigned(m, bytes);
}

static void protocol(machine *m, int bytes) {
    if (read_unsigned(m, bytes) > NEWEST_PROTOCOL)
        fail(m, "is of a protocol newer than 5");
}

static void other(machine *m, int bytes) {
    skip(m, bytes);
    push(m, make(m, CAIRN_PICKLE_OTHER));
}

static void other_line(machine *m, int bytes) {
    read_line(m);
    other(m, bytes);
}

static void constant(machine *m, int number) {
    push(m, make(m, CAIRN_PICKLE_INTEGER))->integer = number;
}

static void integer(machine *m, int bytes) {
    uint64_t bits = read_unsigned(m, bytes);
    push(m, make(m, CAIRN_PICKLE_INTEGER))->integer = bytes == sizeof(int32_t) ? (int32_t)bits : (int64_t)bits;
}

static void long_integer(machine *m, int length_bytes) {
    uint64_t length = read_unsigned(m, length_bytes);
    const char *bytes = read_text(m, length);
    bool fits = length <= sizeof(int64_t) && !m->fault;
    value *number = push(m, make(m, fits ? CAIRN_PICKLE_INTEGER : CAIRN_PICKLE_OTHER));
    if (fits && length) {
        number->integer = bytes[length - 1] & 0x80 ? -1 : 0;
        memcpy(&number->integer, bytes, length);
    }
}

static void text(machine *m, int length_bytes) {
    push(m, make(m, CAIRN_PICKLE_TEXT))->text = read_text(m, read_unsigned(m, length_bytes));
}

static void sequence(machine *m, int count) {
    push(m, with_items(m, make(m, CAIRN_PICKLE_SEQUENCE), pop_many(m, count)));
}

static void dict(machine *m, int count) {
    push(m, with_items(m, make(m, CAIRN_PICKLE_DICT), pop_many(m, count)));
}

static void add_items(machine *m, int count) {
    cairn_pickle_values items = pop_many(m, count);
    with_items(m, top(m), items);
}

static void drop(machine *m, int count) {
    pop_many(m, count);
}

static void mark(machine *m, int operand __attribute__((unused))) {
    CAIRN_PUSH(m->arena, &m->marks, m->stack.count);
}

static void name(machine *m, int on_stack) {
    const char *last = on_stack ? pop(m)->text : NULL, *module = on_stack ? pop(m)->text : read_line(m);
    push(m, make(m, CAIRN_PICKLE_NAME))->text =
        cairn_arena_printf(m->arena, "%.*s.%.*s", MAX_NAME, module, MAX_NAME, last ? last : read_line(m));
}

/* The values are what is called, its arguments and maybe its keywords. */
static void call(machine *m, int count) {
    cairn_pickle_values parts = pop_many(m, count);
    value *result = make(m, CAIRN_PICKLE_CALL);
    if (parts.count && parts.at[0]->kind == CAIRN_PICKLE_NAME)
        result->text = parts.at[0]->text;
    result->arguments = parts.count > 1 ? parts.at[1] : make(m, CAIRN_PICKLE_OTHER);
    push(m, result);
}

static void reference(machine *m, int count) {
    cairn_pickle_values id = pop_many(m, count);
    value *result = make(m, CAIRN_PICKLE_REFERENCE);
    result->arguments = id.count ? id.at[0] : make(m, CAIRN_PICKLE_OTHER);
    CAIRN_PUSH(m->arena, &m->references, push(m, result));
}

/* Python numbers its memos in order, from 0 or from 1. */
static void remember(machine *m, int index_bytes) {
    uint64_t index = index_bytes ? read_unsigned(m, index_bytes) : (uint64_t)m->memo.count;
    if (index > (uint64_t)m->memo.count + 1) {
        fail(m, "numbers a value out of order");
        return;
    }
    while ((uint64_t)m->memo.count <= index)
        CAIRN_PUSH(m->arena, &m->memo, NULL);
    m->memo.at[index] = top(m);
}

static void recall(machine *m, int index_bytes) {
    uint64_t index = read_unsigned(m, index_bytes);
    if (index < (uint64_t)m->memo.count && m->memo.at[index])
        push(m, m->memo.at[index]);
    else
        fail(m, "refers to a value that it has not made");
}

static const struct {
    void (*run)(machine *m, int operand);
    int operand;
} instructions[256] = {
    [0x80] = {protocol, 1},        /* PROTO */
    [0x95] = {skip, 8},            /* FRAME */
    ['N'] = {other, 0},            /* NONE */
    ['G'] = {other, 8},            /* BINFLOAT */
    [0x82] = {other, 1},           /* EXT1 */
    [0x83] = {other, 2},           /* EXT2 */
    [0x84] = {other, 4},           /* EXT4 */
    ['I'] = {other_line, 0},       /* INT */
    ['L'] = {other_line, 0},       /* LONG */
    [0x88] = {constant, 1},        /* NEWTRUE */
    [0x89] = {constant, 0},        /* NEWFALSE */
    ['K'] = {integer, 1},          /* BININT1 */
    ['M'] = {integer, 2},          /* BININT2 */
    ['J'] = {integer, 4},          /* BININT, the only signed one */
    [0x8a] = {long_integer, 1},    /* LONG1 */
    [0x8b] = {long_integer, 4},    /* LONG4 */
    ['U'] = {text, 1},             /* SHORT_BINSTRING */
    ['T'] = {text, 4},             /* BINSTRING */
    [0x8c] = {text, 1},            /* SHORT_BINUNICODE */
    ['X'] = {text, 4},             /* BINUNICODE */
    [0x8d] = {text, 8},            /* BINUNICODE8 */
    ['C'] = {text, 1},             /* SHORT_BINBYTES */
    ['B'] = {text, 4},             /* BINBYTES */
    [0x8e] = {text, 8},            /* BINBYTES8 */
    [0x96] = {text, 8},            /* BYTEARRAY8 */
    [')'] = {sequence, 0},         /* EMPTY_TUPLE */
    [']'] = {sequence, 0},         /* EMPTY_LIST */
    [0x8f] = {sequence, 0},        /* EMPTY_SET */
    [0x85] = {sequence, 1},        /* TUPLE1 */
    [0x86] = {sequence, 2},        /* TUPLE2 */
    [0x87] = {sequence, 3},        /* TUPLE3 */
    ['t'] = {sequence, TO_MARK},   /* TUPLE */
    ['l'] = {sequence, TO_MARK},   /* LIST */
    [0x91] = {sequence, TO_MARK},  /* FROZENSET */
    ['}'] = {dict, 0},             /* EMPTY_DICT */
    ['d'] = {dict, TO_MARK},       /* DICT */
    ['a'] = {add_items, 1},        /* APPEND */
    ['s'] = {add_items, 2},        /* SETITEM */
    ['e'] = {add_items, TO_MARK},  /* APPENDS */
    ['u'] = {add_items, TO_MARK},  /* SETITEMS */
    [0x90] = {add_items, TO_MARK}, /* ADDITEMS */
    ['('] = {mark, 0},             /* MARK */
    ['0'] = {drop, 1},             /* POP */
    ['1'] = {drop, TO_MARK},       /* POP_MARK */
    ['b'] = {drop, 1},             /* BUILD: an object's attributes */
    ['c'] = {name, false},         /* GLOBAL */
    [0x93] = {name, true},         /* STACK_GLOBAL */
    ['R'] = {call, 2},             /* REDUCE */
    [0x81] = {call, 2},            /* NEWOBJ */
    [0x92] = {call, 3},            /* NEWOBJ_EX */
    ['o'] = {call, TO_MARK},       /* OBJ */
    ['Q'] = {reference, 1},        /* BINPERSID */
    ['q'] = {remember, 1},         /* BINPUT */
    ['r'] = {remember, 4},         /* LONG_BINPUT */
    [0x94] = {remember, 0},        /* MEMOIZE */
    ['h'] = {recall, 1},           /* BINGET */
    ['j'] = {recall, 4},           /* LONG_BINGET */
};

bool cairn_pickle_read(cairn_arena *arena, FILE *stream, int64_t available, cairn_pickle *pickle, cairn_error *error) {
    machine m = {.arena = arena, .stream = stream, .available = available};
    for (int count = 0; !m.fault; count++) {
        int code = (int)read_unsigned(&m, 1);
        if (code == STOP) {
            *pickle = (cairn_pickle){pop(&m), m.references};
            break;
        }
        if (count == CAIRN_PICKLE_MAX_INSTRUCTIONS)
            fail(&m, cairn_arena_printf(arena, "passes the limit of %d instructions", count));
        else if (!instructions[code].run)
            fail(&m, cairn_arena_printf(arena, "has the unknown instruction 0x%02x", (unsigned)code));
        else
            instructions[code].run(&m, instructions[code].operand);
    }
    return !m.fault || cairn_fail(error, "its pickle %s, at byte %" PRId64, m.fault, m.position);
}

const cairn_pickle_value *cairn_pickle_item(const cairn_pickle_value *sequence, int index) {
    static const cairn_pickle_value nothing = {.kind = CAIRN_PICKLE_OTHER, .text = ""};
    return sequence->kind == CAIRN_PICKLE_SEQUENCE && index < sequence->items.count ? sequence->items.at[index]
                                                                                    : &nothing;
}
