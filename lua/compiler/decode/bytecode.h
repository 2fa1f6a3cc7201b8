/* Lua 5.4 bytecode, decoded from lua_dump: Lua installs no header that describes it. */
#pragma once

#include "lua/compiler/common/compilation_unit.h"
#include "lua/compiler/common/const.h"

/* The opcodes in numeric order, under the names that `luac -l` prints. */
/* clang-format off */
typedef enum {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE,
    OP_LOADNIL, OP_GETUPVAL, OP_SETUPVAL,
    OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD,
    OP_SETTABUP, OP_SETTABLE, OP_SETI, OP_SETFIELD, OP_NEWTABLE, OP_SELF,
    OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK,
    OP_BANDK, OP_BORK, OP_BXORK, OP_SHRI, OP_SHLI,
    OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV,
    OP_BAND, OP_BOR, OP_BXOR, OP_SHL, OP_SHR, OP_MMBIN, OP_MMBINI, OP_MMBINK,
    OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT, OP_CLOSE, OP_TBC,
    OP_JMP, OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI,
    OP_TEST, OP_TESTSET, OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1,
    OP_FORLOOP, OP_FORPREP, OP_TFORPREP, OP_TFORCALL, OP_TFORLOOP,
    OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG,
} mr_lc_opcode;
/* clang-format on */

/* Signed operands have their sign, and wide ones (Bx, sBx, sJ, Ax) are in `b`. What a following
 * EXTRAARG adds has been added. */
typedef struct {
    mr_lc_opcode op;
    int a;
    int b;
    int c;
    bool k;
    int line;
    int target;   /* The destination of a jump. */
    int loop_end; /* For a backward jump: the last backward jump of the same loop. */
} mr_lc_instruction;

typedef struct {
    bool is_register; /* Otherwise it is an upvalue of the enclosing function. */
    int index;
    const char *name;
} mr_lc_upvalue_desc;

typedef struct mr_lc_prototype {
    const char *file;
    int parameter_count;
    int register_count;
    mr_lc_instruction *code;
    int code_count;
    mr_lc_const *constants;
    mr_lc_upvalue_desc *captures;
    int capture_count;
    struct mr_lc_prototype *children;
} mr_lc_prototype;

/* Decodes a Lua function. It must not be a C function. */
const mr_lc_prototype *mr_lc_decode(mr_lc_unit *unit, mr_lc_const function);
/* Any bytes are safe to decode, and all jumps stay within their function. Other operands are not
 * checked, so only what lua_dump wrote may be traced. */
const mr_lc_prototype *mr_lc_decode_dump(mr_lc_unit *unit, const void *bytes, size_t size);
