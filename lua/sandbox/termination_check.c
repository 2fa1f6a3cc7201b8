/* The proof: no function that `score` can run has a loop or makes a closure, and a Lua function is
 * only ever fetched by name to be called directly. No Lua function is then in a table or a
 * variable that `score` can read, so the calls in the code are all the calls that there can be,
 * whatever `score` stores. */
#include "lua/sandbox/termination_check.h"

#include "lua/compiler/decode/bytecode.h"
#include "lua/sandbox/library.h"

enum { DEPTH_MAX = 16, ENTRIES_MAX = 20000 };

typedef struct {
    mr_policy *policy;
    mr_lc_unit unit;
    int seen; /* The stack index of a set of tables. */
    int64_t instructions_left;
    int entries_left;
    bool is_proven;
} proof;

/* Whether no Lua code can be reached through the value at `index`. */
static bool is_inert(proof *p, int index, int depth)
{
    lua_State *lua = p->unit.lua;
    if (lua_isfunction(lua, index))
        return lua_iscfunction(lua, index) && !mr_is_require(lua_tocfunction(lua, index));
    if (!lua_istable(lua, index))
        return true;
    int top = lua_gettop(lua);
    luaL_checkstack(lua, 4, NULL);
    bool is_new = lua_rawgetp(lua, p->seen, lua_topointer(lua, index)) == LUA_TNIL;
    lua_pushboolean(lua, true);
    lua_rawsetp(lua, p->seen, lua_topointer(lua, index));
    lua_settop(lua, top);
    for (lua_pushnil(lua); is_new && lua_next(lua, index); lua_pop(lua, 1)) {
        if (depth == DEPTH_MAX || p->entries_left-- == 0 || !is_inert(p, top + 1, depth + 1) ||
            !is_inert(p, top + 2, depth + 1))
            return false;
    }
    lua_settop(lua, top);
    return true;
}

static bool pop_inert(proof *p)
{
    bool inert = is_inert(p, lua_gettop(p->unit.lua), 0);
    lua_pop(p->unit.lua, 1);
    return inert;
}

static bool sets_no_register(mr_lc_opcode op)
{
    return (op >= OP_MMBIN && op <= OP_MMBINK) || (op >= OP_JMP && op <= OP_TEST) ||
           op == OP_EXTRAARG;
}

/* Arguments are built in the registers above the callee's, and a variable is never called in its
 * own register. So it is a direct call if that is the next use of this register or one below.
 */
static bool is_called_directly(const mr_lc_prototype *f, int pc)
{
    int callee = f->code[pc].a;
    for (const mr_lc_instruction *next = &f->code[pc + 1]; next < f->code + f->code_count; next++) {
        if (!sets_no_register(next->op) && next->a <= callee)
            return next->a == callee && (next->op == OP_CALL || next->op == OP_TAILCALL);
    }
    return false;
}

static bool may_repeat(const mr_lc_instruction *instruction, int pc)
{
    mr_lc_opcode op = instruction->op;
    return op == OP_FORPREP || op == OP_TFORPREP || op == OP_CLOSURE ||
           (op == OP_JMP && instruction->target <= pc);
}

/* Pushes the upvalue, or the global or field of an upvalue, that an instruction fetches. */
static void push_fetched(lua_State *lua, int function, const mr_lc_prototype *f, int pc)
{
    const mr_lc_instruction *fetch = &f->code[pc];
    lua_getupvalue(lua, function, fetch->b + 1);
    if (fetch->op == OP_GETTABUP && lua_istable(lua, -1)) {
        mr_lc_push_const(lua, f->constants[fetch->c]);
        lua_rawget(lua, -2);
        lua_remove(lua, -2);
    }
}

/* Whether the Lua function on top of the stack ends within the limit. Pops it if so. */
static bool is_bounded(proof *p, int depth)
{
    lua_State *lua = p->unit.lua;
    int function = lua_gettop(lua);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    lua_pushvalue(lua, function);
    const mr_lc_prototype *f = mr_lc_decode(&p->unit, mr_lc_pop_const(lua));
    p->instructions_left -= f->code_count;
    if (p->instructions_left <= 0 || depth == DEPTH_MAX)
        return false;
    for (int pc = 0; pc < f->code_count; pc++) {
        if (may_repeat(&f->code[pc], pc))
            return false;
        if (f->code[pc].op != OP_GETUPVAL && f->code[pc].op != OP_GETTABUP)
            continue;
        push_fetched(lua, function, f, pc);
        bool is_lua = lua_isfunction(lua, -1) && !lua_iscfunction(lua, -1);
        if (!(is_lua ? is_called_directly(f, pc) && is_bounded(p, depth + 1) : pop_inert(p)))
            return false;
    }
    lua_pop(lua, 1);
    return true;
}

static int prove(lua_State *lua)
{
    proof *p = lua_touserdata(lua, 1);
    lua_newtable(lua);
    lua_replace(lua, MR_LC_PINS);
    lua_newtable(lua);
    p->seen = lua_gettop(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, p->policy->hooks[MR_SCORE]);
    if (lua_iscfunction(lua, -1) || !is_bounded(p, 0))
        return 0;
    /* Without any fetch, it can reach its parameters and the methods of strings. */
    lua_pushliteral(lua, "");
    luaL_getmetafield(lua, -1, "__index");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, p->policy->params.p);
    bool params_are_inert = pop_inert(p);
    p->is_proven = params_are_inert && pop_inert(p);
    return 0;
}

bool mr_is_bounded(mr_policy *policy)
{
    mr_sandbox *sandbox = &policy->sandbox;
    mr_lc_diagnostic rejection;
    proof p = {
        .policy = policy,
        .unit = {.lua = sandbox->lua, .rejection = &rejection},
        .instructions_left =
            (int64_t)MR_MIN(sandbox->limits.job_instructions, MR_FREE_INSTRUCTIONS),
        .entries_left = ENTRIES_MAX,
    };
    mr_sandbox_run(sandbox, prove, &p, NULL);
    mr_arena_clear(&p.unit.arena);
    return p.is_proven;
}
