/* Deferred expressions: those that a kernel cannot compute, such as p.boost[job.account] or
 * job.name:match("^ci"). Lua evaluates one at run time, once for each distinct combination of its
 * keys, which are the text fields and numbers that it depends on. They have no side effects. */
#pragma once

#include "engine/kernel/kernel.h"
#include "lua/compiler/common/const.h"
#include "lua/compiler/ir/graph.h"

enum { MR_LC_ARGUMENTS_MAX = 14, MR_LC_TEXT_KEYS_MAX = 8, MR_LC_MATCHES_MAX = 24 };

typedef enum {
    MR_LC_EXPR_CONST,
    MR_LC_EXPR_TEXT,    /* The text column `detail`. */
    MR_LC_EXPR_INTEGER, /* This and the next: the graph's node `detail`. */
    MR_LC_EXPR_FLOAT,
    /* The rest have arguments. The first three recompute nodes that depend only on expressions,
     * like the `#s - 2` of s:sub(1, #s - 2), so that such a number need not be a key. */
    MR_LC_EXPR_PROPERTY,  /* The mr_lc_property `detail`, as a float. */
    MR_LC_EXPR_OPERATION, /* The mr_op `detail`, on three such floats. */
    MR_LC_EXPR_NUMBER,    /* Arguments: a value, and whether it is an integer. */
    MR_LC_EXPR_CHOICE,    /* Arguments: a condition, the value if true, the value if false. */
    MR_LC_EXPR_UPVALUE,   /* Arguments: a function, and the number of its upvalue. */
    MR_LC_EXPR_INDEX,
    MR_LC_EXPR_EQUAL,
    MR_LC_EXPR_LESS,
    MR_LC_EXPR_LESS_EQUAL,
    MR_LC_EXPR_CONCAT,
    MR_LC_EXPR_LENGTH,
    MR_LC_EXPR_LINK, /* A linked list of keys. Arguments: the list or nil, and one more key. */
    /* The keys of a local table, in the order of `next`. Arguments: a linked list of the keys
     * written, the table's two initial sizes, and then numbers that each hold the mr_lc_write_kind
     * of MR_LC_WRITES_PER_NUMBER writes, two bits each and the lowest first. */
    MR_LC_EXPR_KEYS,
    MR_LC_EXPR_CALL,      /* The first result of a library function, which is the first argument. */
    MR_LC_EXPR_SAFE_CALL, /* A call that only a lack of memory could make fail. */
    MR_LC_EXPR_CALL_ALL,  /* A list of all its results, with their number at index 0. */
    MR_LC_EXPR_MATCHES,   /* Such a list for each match of gmatch, to one past MR_LC_MATCHES_MAX. */
} mr_lc_expr_op;

typedef enum { MR_LC_WRITE_SKIPPED, MR_LC_WRITE_STORES, MR_LC_WRITE_CLEARS } mr_lc_write_kind;
#define MR_LC_WRITES_PER_NUMBER 26

/* Sets of Lua's types. */
#define MR_LC_TYPE(type) (1U << (type))
#define MR_LC_NIL        MR_LC_TYPE(LUA_TNIL)
#define MR_LC_BOOLEAN    MR_LC_TYPE(LUA_TBOOLEAN)
#define MR_LC_NUMBER     MR_LC_TYPE(LUA_TNUMBER)
#define MR_LC_STRING     MR_LC_TYPE(LUA_TSTRING)
#define MR_LC_TABLE      MR_LC_TYPE(LUA_TTABLE)
#define MR_LC_ANY_TYPE   (MR_LC_TYPE(LUA_NUMTYPES) - 1)

typedef struct {
    mr_lc_const constant;
    uint32_t op; /* An mr_lc_expr_op. */
    uint32_t detail;
    uint32_t types; /* The Lua types that its value can have. */
    uint32_t count;
    uint32_t arguments[MR_LC_ARGUMENTS_MAX]; /* Earlier expressions. */
} mr_lc_expr_key;

typedef struct {
    mr_lc_expr_key key;
    uint32_t key_set;
    bool has_too_many_keys; /* Such an expression is an error if its value is used. */
    bool reads_state;       /* Whether a hook could change its value. */
} mr_lc_expr;

/* The keys that an expression depends on. Both lists are in ascending order. */
typedef struct {
    uint32_t texts[MR_LC_TEXT_KEYS_MAX];
    uint32_t text_count;
    mr_lc_ref numbers[MR_FIND_KEYS];
    uint32_t number_count;
} mr_lc_key_set;

typedef struct {
    mr_lc_expr *items;
    size_t count;
    size_t capacity;
    mr_symbols seen;
    mr_lc_key_set *key_sets; /* The first is empty. */
    size_t key_set_count;
    size_t key_set_capacity;
    mr_symbols seen_key_sets;
} mr_lc_exprs;

void mr_lc_exprs_clear(mr_lc_exprs *exprs);
uint32_t mr_lc_add_expr(mr_lc_unit *unit, mr_lc_exprs *exprs, const mr_lc_expr_key *key);

/* Whether the argument at the top of the stack is a string that `op` must leave to the interpreter,
 * since only library calls are metered here. */
bool mr_lc_is_too_long_for(lua_State *lua, mr_lc_expr_op op);
#define MR_LC_UNMETERED_STRING_MAX (16 << 10)

/* Replaces the `count` arguments at the top of the stack with the result of `op`, which is
 * MR_LC_EXPR_UPVALUE or a later one. Returns false, leaving the stack in no set state, if Lua would
 * raise an error, or might run the policy's code. Raises if memory runs out. */
bool mr_lc_apply_expr(const mr_compile_request *host, mr_lc_expr_op op, int count);
