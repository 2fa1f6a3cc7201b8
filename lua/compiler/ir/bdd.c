#include "lua/compiler/ir/bdd.h"

#include "util/hash.h"

/* The steps that one operation may take: many, until the compilation's allowance is spent. */
enum { MEMO_COUNT = 512, MUCH_EFFORT = 300, LITTLE_EFFORT = 16, ALLOWANCE = 100000 };

/* Later variables stand nearer the root, so adding a test to a path takes one step. */
struct mr_decision {
    uint32_t variable;
    mr_diagram yes;
    mr_diagram no;
};

struct mr_memo {
    mr_diagram operands[3];
    mr_diagram result;
};

static mr_diagram add(mr_logic *logic, struct mr_decision decision)
{
    mr_diagram diagram = mr_intern(logic->work, &logic->seen, &decision, sizeof decision);
    if (diagram == logic->count) {
        logic->decisions = mr_extend(logic->work, logic->decisions, logic->count, sizeof decision);
        logic->decisions[logic->count++] = decision;
    }
    return diagram;
}

void mr_logic_init(mr_logic *logic, mr_work *work)
{
    logic->work = work;
    logic->memos = MR_NEW(work, struct mr_memo, MEMO_COUNT);
    add(logic, (struct mr_decision){0, MR_NEVER_TRUE, MR_NEVER_TRUE});
    add(logic, (struct mr_decision){0, MR_ALWAYS_TRUE, MR_ALWAYS_TRUE});
}

void mr_logic_clear(mr_logic *logic)
{
    mr_symbols_clear(&logic->seen);
}

mr_diagram mr_logic_variable(mr_logic *logic)
{
    return add(logic, (struct mr_decision){++logic->variable_count, MR_ALWAYS_TRUE, MR_NEVER_TRUE});
}

static mr_diagram given(const mr_logic *logic, mr_diagram diagram, uint32_t variable, bool holds)
{
    const struct mr_decision *root = &logic->decisions[diagram];
    return root->variable != variable ? diagram : holds ? root->yes : root->no;
}

static mr_diagram choose(mr_logic *logic, mr_diagram test, mr_diagram yes, mr_diagram no)
{
    if (test == MR_ALWAYS_TRUE || yes == no)
        return yes;
    if (test == MR_NEVER_TRUE)
        return no;
    if (yes == MR_ALWAYS_TRUE && no == MR_NEVER_TRUE)
        return test;
    const mr_diagram operands[] = {test, yes, no};
    struct mr_memo *memo = &logic->memos[mr_hash(operands, sizeof operands, 1) % MEMO_COUNT];
    if (memcmp(memo->operands, operands, sizeof operands) == 0)
        return memo->result;
    if (++logic->effort > logic->effort_max)
        return MR_NONE;

    uint32_t variable = 0;
    for (size_t i = 0; i < MR_COUNT(operands); i++)
        variable = MR_MAX(variable, logic->decisions[operands[i]].variable);
    mr_diagram sides[2];
    for (int holds = 0; holds < 2; holds++) {
        sides[holds] =
            choose(logic, given(logic, test, variable, holds), given(logic, yes, variable, holds),
                   given(logic, no, variable, holds));
        if (sides[holds] == MR_NONE)
            return MR_NONE;
    }
    mr_diagram result = sides[0];
    if (sides[0] != sides[1])
        result = add(logic, (struct mr_decision){variable, sides[1], sides[0]});
    *memo = (struct mr_memo){{test, yes, no}, result};
    return result;
}

mr_diagram mr_logic_choose(mr_logic *logic, mr_diagram test, mr_diagram yes, mr_diagram no)
{
    logic->effort_max = logic->effort + (logic->effort < ALLOWANCE ? MUCH_EFFORT : LITTLE_EFFORT);
    return choose(logic, test, yes, no);
}
