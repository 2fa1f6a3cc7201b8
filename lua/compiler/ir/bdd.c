#include "lua/compiler/ir/bdd.h"

#include "util/hash.h"

/* One operation may take MANY_STEPS, or FEW_STEPS once the compilation has used TOTAL_STEPS. */
enum { MEMO_COUNT = 512, MANY_STEPS = 300, FEW_STEPS = 16, TOTAL_STEPS = 100000 };

/* Later variables stand nearer the root, so adding a test to a path takes one step. */
struct mr_lc_decision {
    uint32_t variable;
    mr_lc_bdd_ref yes;
    mr_lc_bdd_ref no;
};

struct mr_lc_memo {
    mr_lc_bdd_ref operands[3];
    mr_lc_bdd_ref result;
};

static mr_lc_bdd_ref add(mr_lc_bdd *bdd, struct mr_lc_decision decision)
{
    mr_lc_bdd_ref diagram = mr_lc_intern(bdd->unit, &bdd->seen, &decision, sizeof decision);
    if (diagram == bdd->count) {
        bdd->decisions = mr_lc_grow(bdd->unit, bdd->decisions, bdd->count, sizeof decision);
        bdd->decisions[bdd->count++] = decision;
    }
    return diagram;
}

void mr_lc_bdd_init(mr_lc_bdd *bdd, mr_lc_unit *unit)
{
    bdd->unit = unit;
    bdd->memos = MR_LC_NEW(unit, struct mr_lc_memo, MEMO_COUNT);
    add(bdd, (struct mr_lc_decision){0, MR_LC_BDD_FALSE, MR_LC_BDD_FALSE});
    add(bdd, (struct mr_lc_decision){0, MR_LC_BDD_TRUE, MR_LC_BDD_TRUE});
}

void mr_lc_bdd_clear(mr_lc_bdd *bdd)
{
    mr_symbols_clear(&bdd->seen);
}

mr_lc_bdd_ref mr_lc_bdd_variable(mr_lc_bdd *bdd)
{
    return add(bdd,
               (struct mr_lc_decision){++bdd->variable_count, MR_LC_BDD_TRUE, MR_LC_BDD_FALSE});
}

static mr_lc_bdd_ref cofactor(const mr_lc_bdd *bdd, mr_lc_bdd_ref diagram, uint32_t variable,
                              bool holds)
{
    const struct mr_lc_decision *root = &bdd->decisions[diagram];
    return root->variable != variable ? diagram : holds ? root->yes : root->no;
}

static mr_lc_bdd_ref ite(mr_lc_bdd *bdd, mr_lc_bdd_ref test, mr_lc_bdd_ref yes, mr_lc_bdd_ref no)
{
    if (test == MR_LC_BDD_TRUE || yes == no)
        return yes;
    if (test == MR_LC_BDD_FALSE)
        return no;
    if (yes == MR_LC_BDD_TRUE && no == MR_LC_BDD_FALSE)
        return test;
    const mr_lc_bdd_ref operands[] = {test, yes, no};
    struct mr_lc_memo *memo = &bdd->memos[mr_hash(operands, sizeof operands, 1) % MEMO_COUNT];
    if (memcmp(memo->operands, operands, sizeof operands) == 0)
        return memo->result;
    if (++bdd->steps > bdd->steps_max)
        return MR_NONE;

    uint32_t variable = 0;
    for (size_t i = 0; i < MR_COUNT(operands); i++)
        variable = MR_MAX(variable, bdd->decisions[operands[i]].variable);
    mr_lc_bdd_ref sides[2];
    for (int holds = 0; holds < 2; holds++) {
        sides[holds] = ite(bdd, cofactor(bdd, test, variable, holds),
                           cofactor(bdd, yes, variable, holds), cofactor(bdd, no, variable, holds));
        if (sides[holds] == MR_NONE)
            return MR_NONE;
    }
    mr_lc_bdd_ref result = sides[0];
    if (sides[0] != sides[1])
        result = add(bdd, (struct mr_lc_decision){variable, sides[1], sides[0]});
    *memo = (struct mr_lc_memo){{test, yes, no}, result};
    return result;
}

mr_lc_bdd_ref mr_lc_bdd_ite(mr_lc_bdd *bdd, mr_lc_bdd_ref test, mr_lc_bdd_ref yes, mr_lc_bdd_ref no)
{
    bdd->steps_max = bdd->steps + (bdd->steps < TOTAL_STEPS ? MANY_STEPS : FEW_STEPS);
    return ite(bdd, test, yes, no);
}
