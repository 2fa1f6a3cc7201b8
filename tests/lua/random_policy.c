/* A grammar. In a rule, a capital after '$' stands for: N a number, C a condition, S a string,
 * A anything, B a block, T a list of numbers, V a number variable, K a number constant, F a field.
 * For policies with state: G a variable that outlives the call, X a number, Y a condition, P a
 * block. The first few rules of each list nest no further. */
#include "tests/lua/random_policy.h"

#include "tests/support/random.h"
#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const char *const constants[] = {
    "0", "1", "2", "3", "7", "10", "60", "64", "3600", "(-1)", "(-5)", "0.0", "(-0.0)", "0.5", "1.0",
    "2.0", "(-2.5)", "1e3", "0.1", "1e308", "1e-320", "math.huge", "(-math.huge)", "(0/0)",
    "math.maxinteger", "math.mininteger", "9007199254740991", "9007199254740993", "2^53", "2^63",
    "100000000", "p.k", "p.x", "1", "2", "5", "100", "0.25", "moving", "state.total",
};

static const char *const fields[] = {
    "job.wait", "job.wait", "job.nodes", "job.nodes", "job.cpus", "job.gpus", "job.gpus",
    "job.memory", "job.nice", "job.nice", "job.restarts", "job.submit", "job.start", "job.tasks",
    "job.time_limit", "job.time_limit", "job.deadline", "job.fairshare", "job.peers.rank",
    "job.peers.running_cpus", "job.peers.ready", "ctx.now", "ctx.hour", "ctx.weekday", "ctx.ready",
    "job.partition_idle_gpus", "job.until_maintenance", "job.user_finished_jobs", "job.bypassed",
    "job.user_limit_used", "job.account_gpu_hours", "#job.gpu_type", "ctx.running_gpus", "ctx.year",
};

static const char *const variables[] = {"a", "b", "c", "a", "b", "t.x", "t[1]"};

static const char *const numbers[] = {
    "$F", "$F", "$F", "$K", "$K", "$V", "$V",
    "($N + $N)", "($N + $N)", "($N - $N)", "($N - $N)", "($N * $N)", "($N * $N)", "($N / $N)",
    "($N // $N)", "($N % $N)", "($F // $K)", "($F % $K)", "($N ^ $N)", "($N ^ 2)", "(- $N)",
    "($N - 0)", "($N + 1)", "(1 / $N)", "(~$F)", "($F & $N)", "($F | $K)", "($F ~ $F)",
    "($F >> $K)", "($F << 3)", "(1 << $F)",
    "min($N, $N)", "math.max($N, $N)", "math.min($N, $N, $N)", "math.max(table.unpack($T))",
    "math.floor($N)", "math.ceil($N)", "math.abs($N)", "math.sqrt($N)", "math.exp($N)",
    "math.log($N)", "math.log($N, $N)", "math.fmod($N, $N)", "(math.modf($N))",
    "select(2, math.modf($N))", "(math.tointeger($N) or $K)", "math.sin($N)", "math.atan($N, $N)",
    "math.deg($N)", "(math.type($N) == 'integer' and $K or $K)", "#tostring($N)",
    "($C and $N or $N)", "($C and $N or $N)", "($A or $N)", "(tonumber($A) or $N)", "($A + $N)",
    "(weights[$S] or $N)", "(usage[$S] or $K)", "(nested[job.qos] or nested.normal)[$S and 'cap']",
    "(list[$N] or $K)", "(long[$N] or $K)", "($T)[1]", "(($T)[$N] or $K)", "#$S", "#$T",
    "(tonumber($S:match('%d+') or '') or $K)", "(tonumber($S:match('=(%S+)')) or $N)",
    "($S:find('a', 1, true) or $K)", "($S:byte() or $K)", "select('#', $S:match('(%a+)(%d*)'))",
    "clamp($N, $N, $N)", "sum($N, two($N))", "sum(table.unpack($T))", "(select(-1, two($N)))",
    "(({high = $N, low = $N})[job.qos] or $K)", "(function(x) return x + $N end)($N)",
    "(shapes[job.qos] or shapes.normal)($N)", "assert($C and $N)", "halvings($F % 100)",
};

static const char *const conditions[] = {
    "($F > $K)", "($F < $F)", "(job.qos == 'high')", "($V <= $K)", "p.on",
    "($N < $N)", "($N <= $N)", "($N > $N)", "($N >= $N)", "($N == $N)", "($N ~= $N)", "($N > 5)",
    "($N == 0)", "($N <= 2.0)", "($A == $A)", "($A ~= nil)", "($S == $S)", "($S < $S)", "($A < $N)",
    "(not $C)", "($C and $C)", "($C or $C)", "($C == $C)", "$A", "$S:match('^%a+$')",
    "$S:find('u')", "(type($A) == 'number')", "weights[$S]",
};

static const char *const strings[] = {
    "job.user", "job.qos", "job.account", "job.name", "job.comment", "job.partition", "s",
    "('high')", "('10')", "job.id", "job.state", "job.admin_comment",
    "($S .. $S)", "($S .. ':' .. $N)", "$S:lower()", "$S:sub(1, 3)", "$S:sub(job.gpus)",
    "($C and $S or $S)", "(job.extra.level or $S)", "tostring($N)", "($S:gsub('%d', ''))",
    "('%s/%d'):format($S, $F)", "('%03d|%g'):format($N, $N)", "type($A)", "(#$S / 2 .. #$S % 3)", "table.concat({$S, $F}, ',')",
};

static const char *const anything[] = {
    "nil", "false", "job.extra.level", "job.extra.missing", "v", "v", "$F",
    "$N", "$N", "$S", "$C", "weights[$S]", "mixed[$S]", "mixed[$N]", "($C and $A)", "($A or $A)",
    "job[measures[$S] or 'tasks']", "rawget($C and t or $A, $A)", "$S:match('%d+')", "t[$S]", "t[$N]", "mixed[job.qos].cap",
};

static const char *const lists[] = {
    "list", "(curves[job.qos] or list)", "({$F, $K})", "recent",
    "({$N, $N, $N})", "({two($N)})", "($C and list or $T)", "table.pack($N, $N)",
};

static const char *const statements[] = {
    "$V = $N", "$V = $V + $N", "v = $A", "s = $S", "a, b = two($N)", "t[#t + 1] = $N",
    "if $C then $B end", "if $C then $B else $B end", "if $C then $B elseif $C then $B else $B end",
    "if $C then return $N end", "if $C then return $A end", "if $C then $V = $N end",
    "if $C then error('rejected: ' .. $S) end", "if $V > $K then $V = $K end",
    "for i = 1, 3 do $V = $V + i $B end", "for i = $K, 2, -1 do a = a + i if i < 97 then break end end",
    "for i = 1, min($N, 4) do b = b + i if $C then break end end",
    "for i = $F % 3, 2, 0.5 do c = c + i end",
    "for i, x in ipairs($T) do if x > $N then a = i break end $B end",
    "for _, x in ipairs(t) do b = b + x end",
    "for k, x in pairs(weights) do if k == $S then return x end c = c * 0.5 + #k end",
    "for k, x in pairs({one = $N, two = 2, 3}) do a = a * 2 + x s = s .. k end",
    "for k, x in pairs(t) do c = c * 2 + (tonumber(x) or 7) v = k if $C then break end end",
    "do local u = {one = $A} if $C then u.two = $N end u[$C and 'cpus' or 3] = $A if $C then u.one = nil end for k, x in pairs(u) do a = a * 3 + #tostring(k) v = x end end",
    "do local u, n = {}, 0 for k, x in $S:gmatch('(%a+)(%d*)') do u[k] = tonumber(x) or 1 n = n + 1 if n == 4 then break end end for k, x in next, u do b = b * 2 + x * #k end end",
    "do local u = {x = 1} u[$S] = $N if $C then u.y = 2 end for k, x in pairs(u) do c = c * 2 + #k u[$C and k or 'x'] = $C and x or nil end v = next(u) end",
    "do local u = {} if $C then u.gpus = 2 end if $C then u.nodes = $K end v = next(u) for k, x in pairs(u) do a = a / 2 + job[k] * x end end",
    "do local u = {} local n = 0 for w in $S:gmatch('%a%a') do n = n + 1 u[#u + 1] = w if n == 3 then break end end table.sort(u) s = table.concat(u) end",
    "for w in $S:gmatch('%w+') do if #w > 3 then v = w:upper() elseif w < 'c' then v = w:match('%d') end end",
    "if $C then print($S) end", "do local m = ('%s %5d %.2f%%'):format($A, $N, $A) end",
    "do local m = $F .. ' ' .. $F .. $S .. $F .. tostring($A) .. $N .. $F end",
    "for w in $S:gmatch('%w+') do a = a + #w t[w] = b end",
    "for k, x in $S:gmatch('(%a+)=(%d+)') do if k == 'prio' then b = x + 0 end end",
    "do local n = 0 while n < 3 and $C do n = n + 1 $B end c = n end",
    "do local n = 0 repeat local m = n $B n = m + 1 until m > 1 or $C end",
    "for i = 1, 2 do if $C then goto continue end $B ::continue:: end",
    "do local function bump(x) a = a + x return a end if $C then bump($N) end b = bump(1) end",
    "do local f if $C then f = function() return a end else f = function() b = 1 return c end end c = f() end",
    "for i = 1, 2 do local x = $N local function get() return x + i end if $C then break end a = get() end",
    "table.insert(t, 1, $N)", "v = table.remove(t, 2)", "s = s:sub(#s // 2, (s:find('%d') or $K) - 1)",
    "t[$S] = $N", "t[$N] = $A", "table.insert(t, $N)", "v = table.remove(t)",
    "do local u = {$N, $N, $N} table.sort(u) a = u[2] end", "a, v = $S:find('%d')",
    "do local u = {$F, $N, $K} table.sort(u, function(x, y) return x % 7 > y % 7 end) b = u[1] end",
    "do local u = {$S, 'm'} table.sort(u) s = u[1] end", "v, c = next({$A, $N})",
    "do local u = {} if $C then u[#u + 1] = $N end if $C then u[#u + 1] = $A end v = select('#', table.unpack(u)) end",
    "do local u = $C and t or {x = 1} u.x = $N end",
};

static const char *const endings[] = {
    "$N", "$N", "a + b + c", "a - t.x", "1 / a", "a * 2 + b // 1", "$A", "#s + b",
    "(math.type(a) == 'float' and 0.5 or 0) + a % 1000",
};

static const char prelude[] =
    "local min = math.min\n"
    "local weights = {high = 100, low = -2.5, alice = 7, physics = 0, chem = 1e15, [''] = 3}\n"
    "local mixed = {high = {cap = 4}, low = 'x', bob = true, hep = math.maxinteger, debug = '12',\n"
    "  normal = false, [1] = 2.5, [0.5] = 1}\n"
    "local nested = {high = {cap = 9}, normal = {cap = 2.5}, low = {}}\n"
    "local measures = {high = 'gpus', low = 'time_limit', gpu = 'user', bob = 'wiat', alice = 1}\n"
    "local list, long, recent = {4, 16.5, 64}, {}, {1}\n"
    "local curves = {high = {1, 2, 300, 4000}, low = {0.5}}\n"
    "local moving, usage, state = 1, {}, {total = 0}\n"
    "for i = 0, 40 do long[i] = i * i end\n"
    "local shapes = {high = math.sqrt, normal = function(x) return x end}\n"
    "local function clamp(x, low, high)\n"
    "  if x < low then return low elseif x > high then return high end return x end\n"
    "local function two(x) if x > 8 then return x, 1 end return -x, 2.0, 3 end\n"
    "local function sum(...) local total = 0\n"
    "  for i = 1, select('#', ...) do total = total + select(i, ...) end return total end\n"
    "local function halvings(n) if n <= 1 then return 0 end return 1 + halvings(n // 2) end\n"
    "return {params = {k = 600, x = 1.5, on = true}, peers = {'user'},\n"
    "needs = {machine = true, maintenance = true, gpu_type = true, bypassed = true, history = 9},\n"
    "update = function()\n"
    "  moving = moving * -1.5 state.total = state.total + 3 recent[#recent + 1] = state.total\n"
    "  usage = {alice = moving, high = state.total} weights.bob = state.total end,\n"
    "score = function(job, p, ctx)\n"
    "local a, b, c, s, v, t = job.wait, job.nice, 0.5, job.qos, nil, {job.gpus, x = 2}\n";

/* Two Lua states must agree on these, so none depends on an address or on the order of pairs. */
static const char *const persistent[] = {
    "g", "g", "h", "up", "up", "scratch.x", "scratch.high", "scratch[1]", "scratch[2]", "p.d", "_G.g",
};

static const char *const state_numbers[] = {
    "job.cpus", "job.nodes", "job.gpus", "3", "a", "a",
    "($X + $X)", "($X * 0.5)", "($Y and $X or $X)", "#job.user", "(job.wait % 100)", "($G or 0)",
    "(get() or 1)", "(scratch[job.qos] or 2)", "(scratch[job.restarts] or 4)", "#scratch",
    "((tables[job.qos] or {}).x or 5)", "(rawget(scratch, job.qos) or 6)", "(job.gpus * job.submit * job.submit % 7)",
};

static const char *const state_conditions[] = {
    "(job.gpus > 0)", "(job.gpus > 7)", "(job.nodes < 200)", "(job.qos == 'high')", "(job.gpus > 99)",
    "($X > $X)", "(not $Y)", "($Y and $Y)", "$G",
};

static const char *const state_statements[] = {
    "$G = $X", "g = $X a = a + g", "up = $X a = a + get()", "p.d = p.d or 3 a = a + p.d",
    "scratch.x = $X a = a * 2 + scratch.x", "if not h then h = 2 end a = a * h",
    "a = a + $X", "$G = $G or 5", "$G = nil", "set($X)", "if $Y then $P end", "if $Y then $P else $P end",
    "if $Y then $P end", "if $Y then return $X end", "if $Y then h = $X else h = $X end a = a + h",
    "if $G == nil then $G = 1 $P end", "if $Y then print() $P end", "if $Y then $P error('no') end",
    "scratch[1], scratch[2] = $X, $X for i = 1, #scratch do a = a + scratch[i] end",
    "for i = 1, job.restarts do scratch[i] = $X end for i = 1, job.restarts do a = a + scratch[i] end",
    "scratch.high = $X a = a + (scratch[job.qos] or 0)",
    "for i = 1, job.gpus * 9 do if i == 70 then a = a + ($G or 0) end end",
    "for _, x in pairs(scratch) do a = math.max(a, x) end",
    "scratch.x, scratch.high = $X, $X do local n = 0 for _, x in pairs(scratch) do n = n + x // 1 end a = a + n end",
};

static const char *const state_updates[] = {"", "", "", "$G = nil", "$G = 7", "$G = seen", "scratch = {}"};

static const char state_prelude[] =
    "local seen, scratch, up = 0, {}\n"
    "local tables = {high = scratch}\n"
    "local function get() return up end\n"
    "local function set(x) up = x end\n"
    "return {update = function(p)\n"
    "  seen = 0\n"
    "  for _, x in ipairs({g or 0, h or 0, up or 0, p.d or 0, scratch.x or 0, scratch.high or 0,\n"
    "    scratch[1] or 0, scratch[2] or 0, scratch[3] or 0}) do seen = (seen * 31 + x) % 10007 end\n"
    "  $U end,\n"
    "score = function(job, p)\n"
    "local a = seen\n";

#define RULES(letter, rules, simple_count) {letter, rules, MR_COUNT(rules), simple_count}
static const struct {
    char letter;
    const char *const *rules;
    size_t count;
    size_t simple_count;
} grammar[] = {
    RULES('K', constants, MR_COUNT(constants)), RULES('F', fields, MR_COUNT(fields)),
    RULES('V', variables, MR_COUNT(variables)), RULES('N', numbers, 7), RULES('C', conditions, 5),
    RULES('S', strings, 12), RULES('A', anything, 7), RULES('T', lists, 4),
    RULES('B', statements, 6), RULES('E', endings, MR_COUNT(endings)),
    RULES('G', persistent, MR_COUNT(persistent)), RULES('X', state_numbers, 6),
    RULES('Y', state_conditions, 5), RULES('P', state_statements, 6),
    RULES('U', state_updates, MR_COUNT(state_updates)),
};
/* clang-format on */

static void expand(FILE *out, const char *rule, uint64_t *seed, int depth)
{
    for (; *rule; rule++) {
        if (rule[0] != '$' || rule[1] < 'A' || rule[1] > 'Z') {
            fputc_unlocked(*rule, out);
            continue;
        }
        size_t kind = 0;
        for (rule++; grammar[kind].letter != *rule;)
            kind++;
        bool is_block = *rule == 'B' || *rule == 'P';
        bool is_simple = depth <= 0 || (!is_block && random_below(seed, 3) == 0);
        size_t count = is_simple ? grammar[kind].simple_count : grammar[kind].count;
        expand(out, grammar[kind].rules[random_below(seed, count)], seed, depth - 1);
        if (is_block)
            fputs(";\n", out);
    }
}

static char *generate(uint64_t seed, const char *start, const char *block, const char *ending)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    seed = random_next(&seed);
    expand(out, start, &seed, 1);
    for (uint32_t count = random_below(&seed, 5); count > 0; count--)
        expand(out, block, &seed, 1 + (int)random_below(&seed, 3));
    expand(out, ending, &seed, 2 + (int)random_below(&seed, 3));
    fclose(out);
    return text;
}

char *random_policy(uint64_t seed)
{
    return generate(seed, prelude, "$B", "return $E\nend}\n");
}

char *random_stateful_policy(uint64_t seed)
{
    return generate(seed, state_prelude, "$P", "return a\nend}\n");
}
