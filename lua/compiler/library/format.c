/* Which calls of string.format cannot fail. It knows only the commonest conversions, as in %s, %5d
 * and %.2f. */
#include "lua/compiler/library/library.h"
#include "lua/compiler/symbolic/numbers.h"

static bool is_always_number(mr_lc_tracer *t, mr_lc_value *value, bool must_be_integer)
{
    return mr_lc_has_type(t, value, LUA_TNUMBER) == MR_LC_TRUE &&
           (!must_be_integer || mr_lc_to_num(t, value).is_integer == MR_LC_TRUE);
}

static const char *skip_two_digits(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return text + MR_MIN(digits, (size_t)2);
}

bool mr_lc_may_format_fail(const mr_lc_library_call *c)
{
    mr_lc_const pattern;
    if (!mr_lc_is_const(c->t, mr_lc_argument(c, 0), &pattern) || pattern.type != LUA_TSTRING)
        return true;
    lua_State *lua = c->t->unit->lua;
    size_t length, used = 0;
    mr_lc_push_const(lua, pattern);
    const char *at = lua_tolstring(lua, -1, &length);
    lua_pop(lua, 1);
    if (strlen(at) != length)
        return true;
    for (; (at = strchr(at, '%')); at++) {
        if (*++at == '%')
            continue;
        if (++used >= c->call->arguments.count)
            return true;
        if (*at == 's')
            continue;
        at = skip_two_digits(at);
        at = *at == '.' ? skip_two_digits(at + 1) : at;
        if (!*at || !strchr("dfg", *at) ||
            !is_always_number(c->t, mr_lc_argument(c, used), *at == 'd'))
            return true;
    }
    return false;
}
