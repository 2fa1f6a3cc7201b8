/* Binary decision diagrams. Conditions that mean the same have the same diagram, which is how the
 * compiler sees that two branches together are the path before them, or that a path is dead. */
#ifndef MR_LUA_COMPILER_IR_BDD_H
#define MR_LUA_COMPILER_IR_BDD_H

#include "lua/compiler/common/unit.h"

typedef uint32_t mr_diagram;
enum { MR_NEVER_TRUE, MR_ALWAYS_TRUE };

typedef struct {
    mr_work *work;
    struct mr_decision *decisions;
    uint32_t count;
    uint32_t variable_count;
    mr_symbols seen;
    struct mr_memo *memos;
    size_t effort;
    size_t effort_max;
} mr_logic;

void mr_logic_init(mr_logic *logic, mr_work *work);
void mr_logic_clear(mr_logic *logic);

/* A condition about which nothing is known. */
mr_diagram mr_logic_variable(mr_logic *logic);
/* test ? yes : no, or MR_NONE if that is too much work: diagrams can grow exponentially. */
mr_diagram mr_logic_choose(mr_logic *logic, mr_diagram test, mr_diagram yes, mr_diagram no);

#endif
