/* Damaged dumps are rejected. */
#include "lua/compiler/decode/bytecode.h"
#include "tests/support/suite.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

#define HEADER "\033Lua\x54\0conver\4\10\10integer.floating\1"
/* No name, from line 0 to line 0, with no parameters and two registers. */
#define BEGIN  "\x80\x80\x80\0\0\2"
#define RETURN "\x47\0\0\0"
/* No constants, captures or children; the lines of two instructions; no names. */
#define END "\x80\x80\x80\x82\1\1\x80\x80\x80"

#define DUMP(bytes)                                                                                \
    {                                                                                              \
        HEADER bytes, sizeof HEADER bytes - 1                                                      \
    }

typedef struct {
    const char *bytes;
    size_t size;
} dump;

typedef struct {
    mr_lc_unit unit;
    dump input;
} decoding;

static int decode(lua_State *lua)
{
    decoding *d = mr_lc_protected_data(lua);
    mr_lc_decode_dump(&d->unit, d->input.bytes, d->input.size);
    return 0;
}

static bool is_accepted(dump input)
{
    mr_lc_diagnostic rejection = {0};
    decoding d = {{.lua = luaL_newstate(), .rejection = &rejection}, input};
    lua_State *lua = d.unit.lua;
    lua_newtable(lua);
    bool accepted = mr_lc_protect(lua, luaL_ref(lua, LUA_REGISTRYINDEX), decode, &d);
    if (!accepted)
        assert_contains(rejection.reason, "not that of Lua 5.4");
    mr_arena_clear(&d.unit.arena);
    lua_close(lua);
    return accepted;
}

START_TEST(only_the_whole_of_a_dump_is_accepted)
{
    const dump whole = DUMP(BEGIN "\x82" RETURN RETURN END);
    for (size_t size = 0; size <= whole.size; size++)
        ck_assert(is_accepted((dump){whole.bytes, size}) == (size == whole.size));
}
END_TEST

static const dump damaged[] = {
    DUMP(BEGIN "\x82\x38\0\0\0" RETURN END),            /* A jump to before the start. */
    DUMP(BEGIN "\x82\xb8\xff\xff\xff" RETURN END),      /* One past the end. */
    DUMP(BEGIN "\x82\x13\x80\0\0\xd2\xff\xff\xff" END), /* An operand that overflows. */
    DUMP(BEGIN "\7\x7f\x7f\x7f\xff" RETURN RETURN END), /* More instructions than bytes. */
    DUMP(BEGIN "\x82" RETURN RETURN
               "\x10\0\0\0\0\0\0\0\x81\3" RETURN RETURN END),       /* 2^60 constants. */
    DUMP("\x80\7\x7f\x7f\x7f\xff\x80\0\0\2\x82" RETURN RETURN END), /* Lines past 2^31. */
};

START_TEST(damage_is_rejected)
{
    ck_assert(!is_accepted(damaged[_i]));
}
END_TEST

START_TEST(endless_nesting_is_rejected)
{
    static const char opening[] = BEGIN "\x80\x80\x80\x81";
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    fwrite(HEADER, 1, sizeof HEADER - 1, out);
    for (int depth = 0; depth < 500000; depth++)
        fwrite(opening, 1, sizeof opening - 1, out);
    fclose(out);
    ck_assert(!is_accepted((dump){bytes, size}));
    free(bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_whole_of_a_dump_is_accepted);
    add_table_test(tests, damage_is_rejected, damaged);
    tcase_add_test(tests, endless_nesting_is_rejected);
}
