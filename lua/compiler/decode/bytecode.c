#include "lua/compiler/decode/bytecode.h"

#include <lauxlib.h>
#include <limits.h>

enum {
    VERSION = 0x54,
    CONVERSION_CHECK_SIZE = 6,
    TAG_TRUE = LUA_TBOOLEAN | 1 << 4,
    TAG_INTEGER = LUA_TNUMBER,
    TAG_FLOAT = LUA_TNUMBER | 1 << 4,
    LINE_IS_ABSOLUTE = -128,
    BYTE_BIAS = 127,
    WIDE_BIAS = 65535,
    JUMP_BIAS = 16777215,
    NESTING_MAX = 256, /* Lua's parser stops at 200. */
};

typedef struct {
    mr_lc_unit *unit;
    const unsigned char *at;
    const unsigned char *end;
    int depth;
} reader;

static _Noreturn void reject_format(reader *r)
{
    mr_lc_reject(r->unit, "this Lua's bytecode is not that of Lua 5.4");
}

static const unsigned char *take(reader *r, size_t size)
{
    if (size > (size_t)(r->end - r->at))
        reject_format(r);
    r->at += size;
    return r->at - size;
}

static int read_byte(reader *r)
{
    return *take(r, 1);
}

/* Seven bits to a byte, highest first. The last byte has its top bit set. It fits an int. */
static size_t read_size(reader *r)
{
    size_t size = 0;
    int byte;
    do {
        byte = read_byte(r);
        if (size > INT_MAX >> 7)
            reject_format(r);
        size = size << 7 | (size_t)(byte & 0x7f);
    } while (byte < 0x80);
    return size;
}

/* Reads the length of a list. Each item takes a byte or more, which bounds the length. */
static size_t read_count(reader *r)
{
    size_t count = read_size(r);
    if (count > (size_t)(r->end - r->at))
        reject_format(r);
    return count;
}

static mr_lc_const read_string(reader *r)
{
    size_t size = read_size(r);
    if (size == 0)
        return (mr_lc_const){0};
    lua_pushlstring(r->unit->lua, (const char *)take(r, size - 1), size - 1);
    return mr_lc_pop_const(r->unit->lua);
}

static const char *read_name(reader *r)
{
    size_t size = read_size(r);
    if (size == 0)
        return NULL;
    const unsigned char *name = take(r, size - 1);
    return memcpy(mr_lc_alloc(r->unit, size), name, size - 1);
}

static mr_lc_const read_constant(reader *r)
{
    int tag = read_byte(r);
    if (tag == TAG_INTEGER || tag == TAG_FLOAT) {
        mr_lc_const number = {.type = LUA_TNUMBER, .is_integer = tag == TAG_INTEGER};
        memcpy(&number.integer, take(r, sizeof number.integer), sizeof number.integer);
        return number;
    }
    if ((tag & 0xf) == LUA_TSTRING)
        return read_string(r);
    return tag == LUA_TNIL ? (mr_lc_const){0} : mr_lc_const_boolean(tag == TAG_TRUE);
}

/* From the lowest bit: 7 of opcode, 8 of A, k, 8 of B and 8 of C. */
static mr_lc_instruction unpack(uint32_t word, int pc)
{
    mr_lc_instruction i = {.op = word & 0x7f,
                           .a = (int)(word >> 7 & 0xff),
                           .k = word >> 15 & 1,
                           .b = (int)(word >> 16 & 0xff),
                           .c = (int)(word >> 24)};
    int wide = (int)(word >> 15), widest = (int)(word >> 7);
    if (i.op == OP_LOADI || i.op == OP_LOADF)
        i.b = wide - WIDE_BIAS;
    else if (i.op == OP_LOADK || i.op == OP_CLOSURE)
        i.b = wide;
    else if (i.op == OP_EXTRAARG)
        i.b = widest;
    else if (i.op == OP_ADDI || i.op == OP_SHRI || i.op == OP_SHLI)
        i.c -= BYTE_BIAS;
    else if (i.op >= OP_EQI && i.op <= OP_GEI)
        i.b -= BYTE_BIAS;
    else if (i.op == OP_JMP)
        i.target = pc + 1 + widest - JUMP_BIAS;
    else if (i.op == OP_FORLOOP || i.op == OP_TFORLOOP)
        i.target = pc + 1 - wide;
    else if (i.op == OP_FORPREP)
        i.target = pc + 2 + wide;
    else if (i.op == OP_TFORPREP)
        i.target = pc + 1 + wide;
    return i;
}

static void read_code(reader *r, mr_lc_prototype *f)
{
    f->code_count = (int)read_count(r);
    f->code = MR_LC_NEW(r->unit, mr_lc_instruction, (size_t)f->code_count);
    for (int pc = 0; pc < f->code_count; pc++) {
        uint32_t word;
        memcpy(&word, take(r, sizeof word), sizeof word);
        f->code[pc] = unpack(word, pc);
        if (f->code[pc].target < 0 || f->code[pc].target >= f->code_count)
            reject_format(r);
        if (f->code[pc].op != OP_EXTRAARG || pc == 0)
            continue;
        mr_lc_instruction *extended = &f->code[pc - 1];
        if (extended->op == OP_LOADKX)
            extended->b = f->code[pc].b;
        else if (extended->k && f->code[pc].b > INT_MAX >> 9)
            reject_format(r);
        else if (extended->k)
            extended->c += f->code[pc].b << 8;
    }
}

/* A `while` can have several jumps back to its head, but a `for` has one. */
static void find_loop_ends(reader *r, mr_lc_prototype *f)
{
    int *last_jump_to = MR_LC_NEW(r->unit, int, (size_t)f->code_count);
    for (int pc = f->code_count - 1; pc >= 0; pc--) {
        mr_lc_instruction *i = &f->code[pc];
        i->loop_end = pc;
        if (i->op == OP_JMP && i->target <= pc) {
            last_jump_to[i->target] = MR_MAX(last_jump_to[i->target], pc);
            i->loop_end = last_jump_to[i->target];
        }
    }
}

/* Each instruction's line is a step from the one before, or else the next of a separate list. */
static void read_lines(reader *r, mr_lc_prototype *f, int64_t line)
{
    if (read_size(r) != (size_t)f->code_count)
        reject_format(r);
    const signed char *steps = (const signed char *)take(r, (size_t)f->code_count);
    read_size(r);
    for (int pc = 0; pc < f->code_count; pc++) {
        if (steps[pc] == LINE_IS_ABSOLUTE) {
            read_size(r);
            line = (int64_t)read_size(r);
        } else {
            line += steps[pc];
        }
        if (line < 0 || line > INT_MAX)
            reject_format(r);
        f->code[pc].line = (int)line;
    }
}

static void read_upvalues(reader *r, mr_lc_prototype *f)
{
    f->capture_count = (int)read_count(r);
    f->captures = MR_LC_NEW(r->unit, mr_lc_upvalue_desc, (size_t)f->capture_count);
    for (int i = 0; i < f->capture_count; i++) {
        const unsigned char *bytes = take(r, 3);
        f->captures[i] =
            (mr_lc_upvalue_desc){.is_register = bytes[0], .index = bytes[1], .name = "?"};
    }
}

static void read_variable_names(reader *r, mr_lc_prototype *f)
{
    for (size_t locals = read_size(r); locals > 0; locals--) {
        read_name(r);
        read_size(r);
        read_size(r);
    }
    if (read_size(r) != (size_t)f->capture_count)
        reject_format(r);
    for (int i = 0; i < f->capture_count; i++)
        f->captures[i].name = mr_or_empty(read_name(r));
}

static void read_function(reader *r, mr_lc_prototype *f, const char *parent_file)
{
    const char *source = read_name(r);
    f->file = !source ? parent_file : source + (*source == '@' || *source == '=');
    int first_line = (int)read_size(r);
    read_size(r); /* Its last line. */
    f->parameter_count = read_byte(r);
    read_byte(r); /* Whether it takes `...`. */
    f->register_count = read_byte(r);
    read_code(r, f);
    find_loop_ends(r, f);

    size_t count = read_count(r);
    f->constants = MR_LC_NEW(r->unit, mr_lc_const, count);
    for (size_t i = 0; i < count; i++)
        f->constants[i] = read_constant(r);
    read_upvalues(r, f);
    count = read_count(r);
    f->children = MR_LC_NEW(r->unit, mr_lc_prototype, count);
    if (++r->depth > NESTING_MAX)
        reject_format(r);
    for (size_t i = 0; i < count; i++)
        read_function(r, &f->children[i], f->file);
    r->depth--;
    read_lines(r, f, first_line);
    read_variable_names(r, f);
}

static void read_header(reader *r)
{
    take(r, sizeof LUA_SIGNATURE - 1);
    const unsigned char *version = take(r, 2 + CONVERSION_CHECK_SIZE), *sizes = take(r, 3);
    if (version[0] != VERSION || version[1] != 0 || sizes[0] != sizeof(uint32_t) ||
        sizes[1] != sizeof(int64_t) || sizes[2] != sizeof(double))
        reject_format(r);
    take(r, sizeof(int64_t) + sizeof(double) + 1); /* Two samples, and a count of upvalues. */
}

typedef struct {
    luaL_Buffer buffer;
    bool is_open;
} dump;

/* lua_dump wants the function at the top of the stack, so the buffer cannot be opened before. */
static int add_to_dump(lua_State *lua, const void *bytes, size_t size, void *data)
{
    dump *d = data;
    if (!d->is_open)
        luaL_buffinit(lua, &d->buffer);
    d->is_open = true;
    luaL_addlstring(&d->buffer, bytes, size);
    return 0;
}

const mr_lc_prototype *mr_lc_decode_dump(mr_lc_unit *unit, const void *bytes, size_t size)
{
    reader r = {.unit = unit, .at = bytes, .end = (const unsigned char *)bytes + size};
    mr_lc_prototype *f = MR_LC_NEW(unit, mr_lc_prototype, 1);
    read_header(&r);
    read_function(&r, f, "");
    return f;
}

const mr_lc_prototype *mr_lc_decode(mr_lc_unit *unit, mr_lc_const function)
{
    dump d = {.is_open = false};
    mr_lc_push_const(unit->lua, function);
    if (lua_dump(unit->lua, add_to_dump, &d, false) != 0 || !d.is_open)
        reject_format(&(reader){.unit = unit});
    luaL_pushresult(&d.buffer);
    size_t size;
    const char *bytes = lua_tolstring(unit->lua, -1, &size);
    const mr_lc_prototype *f = mr_lc_decode_dump(unit, bytes, size);
    lua_pop(unit->lua, 2);
    return f;
}
