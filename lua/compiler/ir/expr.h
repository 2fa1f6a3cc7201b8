/* A term is a Lua value that a kernel cannot work out, such as p.boost[job.account] or
 * job.name:match("^ci"). Lua itself does, once for each distinct combination of the term's keys:
 * the text fields and numbers that it depends on. Terms change nothing. */
#ifndef MR_LUA_COMPILER_IR_EXPR_H
#define MR_LUA_COMPILER_IR_EXPR_H

#include "engine/kernel/kernel.h"
#include "lua/compiler/common/const.h"
#include "lua/compiler/ir/graph.h"

enum { MR_TERM_ARGUMENTS_MAX = 14, MR_TEXT_KEYS_MAX = 8, MR_MATCHES_MAX = 24 };

typedef enum {
    MR_TERM_KNOWN,
    MR_TERM_TEXT,    /* The text column `detail`. */
    MR_TERM_INTEGER, /* This and the next: the graph's node `detail`. */
    MR_TERM_FLOAT,
    /* From here on they have arguments. The first three redo nodes that depend on terms alone, as
     * the `#s - 2` of s:sub(1, #s - 2) does, so that such a number need not be a key. */
    MR_TERM_ASPECT,    /* The mr_aspect `detail`, as a float. */
    MR_TERM_OPERATION, /* The mr_op `detail`, on three such floats. */
    MR_TERM_NUMBER,    /* Of two: a value, and whether it is an integer. */
    MR_TERM_CHOICE,    /* Of such a float that is a condition, and the values if it holds or not. */
    MR_TERM_UPVALUE,   /* Of a function and a number. */
    MR_TERM_INDEX,
    MR_TERM_EQUAL,
    MR_TERM_LESS,
    MR_TERM_LESS_EQUAL,
    MR_TERM_CONCAT,
    MR_TERM_LENGTH,
    MR_TERM_LINK, /* A chain of keys: of the chain so far, or nil, and one more. */
    /* The keys of a table that the score made, listed in the order of `next`. Of a chain of the
     * keys written to, the two sizes that the table began with, and then numbers that each hold the
     * mr_write_kind of MR_WRITES_PER_NUMBER writes, two bits each and the lowest first. */
    MR_TERM_KEYS,
    MR_TERM_CALL,      /* The first result of a library function, which is the first argument. */
    MR_TERM_SURE_CALL, /* The same, where nothing but a lack of memory could make it fail. */
    MR_TERM_CALL_ALL,  /* A list of all its results, with their number at index 0. */
    MR_TERM_MATCHES,   /* Such a list for each match of gmatch, to one past MR_MATCHES_MAX. */
} mr_term_op;

typedef enum { MR_WRITE_SKIPPED, MR_WRITE_STORES, MR_WRITE_CLEARS } mr_write_kind;
#define MR_WRITES_PER_NUMBER 26

/* Sets of Lua's types. */
#define MR_TYPE_SET(type) (1U << (type))
#define MR_ANY_TYPE       (MR_TYPE_SET(LUA_NUMTYPES) - 1)

typedef struct {
    mr_known known;
    uint32_t op; /* An mr_term_op. */
    uint32_t detail;
    uint32_t types; /* Those that its value can have. */
    uint32_t count;
    uint32_t arguments[MR_TERM_ARGUMENTS_MAX]; /* Earlier terms. */
} mr_term_key;

typedef struct {
    mr_term_key key;
    uint32_t key_set;
    bool has_too_many_keys; /* Then it can only be thrown away, as a message that is not logged. */
    bool reads_state;       /* Whether a hook could change its value. */
} mr_term;

/* Each list is in ascending order. */
typedef struct {
    uint32_t texts[MR_TEXT_KEYS_MAX];
    uint32_t text_count;
    mr_ref numbers[MR_FIND_KEYS];
    uint32_t number_count;
} mr_key_set;

typedef struct {
    mr_term *items;
    size_t count;
    size_t capacity;
    mr_symbols seen;
    mr_key_set *key_sets; /* The first is empty. */
    size_t key_set_count;
    size_t key_set_capacity;
    mr_symbols seen_key_sets;
} mr_terms;

void mr_terms_clear(mr_terms *terms);
uint32_t mr_add_term(mr_work *work, mr_terms *terms, const mr_term_key *key);

/* Whether the argument at the top of the stack is a string that `op` must leave to the interpreter,
 * since only library calls are metered here. */
bool mr_is_too_long_for(lua_State *lua, mr_term_op op);
#define MR_UNMETERED_STRING_MAX (16 << 10)

/* Replaces the `count` arguments at the top of the stack with the result of `op`, which is
 * MR_TERM_UPVALUE or a later one. Returns false, leaving the stack in no set state, if Lua would
 * raise an error, or might run the policy's code. Raises if memory runs out. */
bool mr_apply_term(const mr_compile_request *host, mr_term_op op, int count);

#endif
