/* An input is Lua source or a dump of bytecode, and neither is ever run. Source is compiled, and
 * its decoding must be right. A dump, most likely damaged, must be decoded or rejected safely. */
#include "lua/compiler/decode/bytecode.h"
#include "tests/fuzz/fuzz.h"

#include <lauxlib.h>

enum { MUTATIONS_PER_DUMP = 4 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

typedef struct {
    mr_lc_unit unit;
    const uint8_t *data;
    size_t size;
} trial;

static bool is_below(int index, int count)
{
    return index >= 0 && index < count;
}

static void check_function(lua_State *lua, const mr_lc_prototype *f);

static void check_closure(lua_State *lua, const mr_lc_prototype *parent,
                          const mr_lc_prototype *child)
{
    for (int i = 0; i < child->capture_count; i++) {
        const mr_lc_upvalue_desc *capture = &child->captures[i];
        require(*capture->name);
        require(is_below(capture->index,
                         capture->is_register ? parent->register_count : parent->capture_count));
    }
    check_function(lua, child);
}

static void check_function(lua_State *lua, const mr_lc_prototype *f)
{
    require(f->code_count > 0 && f->parameter_count <= f->register_count);
    mr_lc_opcode last = f->code[f->code_count - 1].op;
    require(last >= OP_RETURN && last <= OP_RETURN1);
    for (int pc = 0; pc < f->code_count; pc++) {
        const mr_lc_instruction *i = &f->code[pc];
        require(i->op <= OP_EXTRAARG && is_below(i->target, f->code_count));
        require(i->loop_end >= pc && i->loop_end < f->code_count);
        if (i->op == OP_FORPREP)
            require(f->code[i->target - 1].op == OP_FORLOOP &&
                    f->code[i->target - 1].target == pc + 1);
        else if (i->op == OP_TFORPREP)
            require(f->code[i->target].op == OP_TFORCALL &&
                    f->code[i->target + 1].target == pc + 1);
        else if (i->op == OP_GETFIELD || i->op == OP_GETTABUP)
            require(mr_lc_const_string(lua, f->constants[i->c]));
        else if (i->op >= OP_ADDK && i->op <= OP_BXORK)
            require(f->constants[i->c].type == LUA_TNUMBER);
        else if (i->op == OP_CLOSURE)
            check_closure(lua, f, &f->children[i->b]);
    }
}

/* Lua's own list of the lines with code lacks that of a chunk's first instruction. */
static void check_lines(lua_State *lua, mr_lc_const chunk, const mr_lc_prototype *f)
{
    lua_Debug debug;
    mr_lc_push_const(lua, chunk);
    lua_getinfo(lua, ">L", &debug);
    for (int pc = 1; pc < f->code_count; pc++) {
        require(lua_rawgeti(lua, -1, f->code[pc].line) == LUA_TBOOLEAN);
        lua_pop(lua, 1);
    }
}

static bool load_source(lua_State *lua, const uint8_t *data, size_t size)
{
    return luaL_loadbufferx(lua, (const char *)data, size, "=input", "t") == LUA_OK;
}

static int decode_source(lua_State *lua)
{
    trial *t = mr_lc_protected_data(lua);
    if (!load_source(lua, t->data, t->size))
        return 0;
    mr_lc_const chunk = mr_lc_pop_const(lua);
    const mr_lc_prototype *f = mr_lc_decode(&t->unit, chunk);
    check_function(lua, f);
    check_lines(lua, chunk, f);
    return 0;
}

static int decode_dump(lua_State *lua)
{
    trial *t = mr_lc_protected_data(lua);
    const mr_lc_prototype *f = mr_lc_decode_dump(&t->unit, t->data, t->size);
    for (int pc = 0; pc < f->code_count; pc++)
        require(is_below(f->code[pc].target, f->code_count) &&
                is_below(f->code[pc].loop_end, f->code_count));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lua_State *lua = luaL_newstate();
    mr_lc_diagnostic rejection = {0};
    trial t = {{.lua = lua, .rejection = &rejection}, data, size};
    lua_newtable(lua);
    int pins = luaL_ref(lua, LUA_REGISTRYINDEX);
    if (size && data[0] == LUA_SIGNATURE[0])
        require(mr_lc_protect(lua, pins, decode_dump, &t) || *rejection.reason);
    else
        require(mr_lc_protect(lua, pins, decode_source, &t));
    mr_arena_clear(&t.unit.arena);
    lua_close(lua);
    return 0;
}

typedef struct {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} buffer;

static int add_what_fits(lua_State *lua, const void *bytes, size_t size, void *data)
{
    (void)lua;
    buffer *b = data;
    size = MR_MIN(size, b->capacity - b->size);
    memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    return 0;
}

/* The seeds are all source. Now and then one is replaced with its dump before it is mutated. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (seed % MUTATIONS_PER_DUMP == 0) {
        lua_State *lua = luaL_newstate();
        if (load_source(lua, data, size)) {
            buffer dump = {data, 0, max_size};
            lua_dump(lua, add_what_fits, &dump, false);
            size = dump.size;
        }
        lua_close(lua);
    }
    return LLVMFuzzerMutate(data, size, max_size);
}
