/* Compiles the text as Lua, without running it, and decodes the bytecode. The sandbox loads only
 * source, so what Lua itself generates is all that the decoder can meet. */
#include "lua/compiler/bytecode.h"
#include "tests/fuzz/fuzz.h"

#include <lauxlib.h>

static bool is_below(int index, int count)
{
    return index >= 0 && index < count;
}

static void check_function(lua_State *lua, const mr_prototype *f);

static void check_closure(lua_State *lua, const mr_prototype *parent, const mr_prototype *child)
{
    for (int i = 0; i < child->capture_count; i++) {
        const mr_capture *capture = &child->captures[i];
        require(*capture->name);
        require(is_below(capture->index,
                         capture->is_register ? parent->register_count : parent->capture_count));
    }
    check_function(lua, child);
}

static void check_function(lua_State *lua, const mr_prototype *f)
{
    require(f->code_count > 0 && f->parameter_count <= f->register_count);
    mr_opcode last = f->code[f->code_count - 1].op;
    require(last >= OP_RETURN && last <= OP_RETURN1);
    for (int pc = 0; pc < f->code_count; pc++) {
        const mr_instruction *i = &f->code[pc];
        require(i->op <= OP_EXTRAARG && is_below(i->target, f->code_count));
        require(i->loop_end >= pc && i->loop_end < f->code_count);
        if (i->op == OP_FORPREP)
            require(f->code[i->target - 1].op == OP_FORLOOP &&
                    f->code[i->target - 1].target == pc + 1);
        else if (i->op == OP_TFORPREP)
            require(f->code[i->target].op == OP_TFORCALL &&
                    f->code[i->target + 1].target == pc + 1);
        else if (i->op == OP_GETFIELD || i->op == OP_GETTABUP)
            require(mr_known_text(lua, f->constants[i->c]));
        else if (i->op >= OP_ADDK && i->op <= OP_BXORK)
            require(f->constants[i->c].type == LUA_TNUMBER);
        else if (i->op == OP_CLOSURE)
            check_closure(lua, f, &f->children[i->b]);
    }
}

/* Lua's own list of the lines with code lacks that of a chunk's first instruction. */
static void check_lines(lua_State *lua, mr_known chunk, const mr_prototype *f)
{
    lua_Debug debug;
    mr_push_known(lua, chunk);
    lua_getinfo(lua, ">L", &debug);
    for (int pc = 1; pc < f->code_count; pc++) {
        require(lua_rawgeti(lua, -1, f->code[pc].line) == LUA_TBOOLEAN);
        lua_pop(lua, 1);
    }
}

static int decode_chunk(lua_State *lua)
{
    lua_getglobal(lua, "chunk");
    mr_known chunk = mr_pop_known(lua);
    const mr_prototype *f = mr_decode(mr_protected_data(lua), chunk);
    check_function(lua, f);
    check_lines(lua, chunk, f);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lua_State *lua = luaL_newstate();
    if (luaL_loadbufferx(lua, (const char *)data, size, "=input", "t") == LUA_OK) {
        mr_refusal refusal;
        mr_work work = {.lua = lua, .refusal = &refusal};
        lua_setglobal(lua, "chunk");
        lua_newtable(lua);
        require(mr_protect(lua, luaL_ref(lua, LUA_REGISTRYINDEX), decode_chunk, &work));
        mr_work_clear(&work);
    }
    lua_close(lua);
    return 0;
}
