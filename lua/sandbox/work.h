/* The prices by which the work of the interpreter and of a kernel is counted and compared.
 *
 * A unit is about a nanosecond on a fast server, but only the ratios matter. Where they are in
 * doubt, the interpreter's prices are low and the kernel's high. tests/bench/native_bench.c shows
 * whether they still hold. The prices of a kernel's steps are in engine/kernel/kernel.c. */
#pragma once

enum {
    /* The interpreter. */
    MR_WORK_JOB = 40,  /* Calling `score` and taking its result. */
    MR_WORK_FIELD = 8, /* Giving Lua one field of the job. */
    MR_WORK_INSTRUCTION = 2,
    MR_WORK_CALL = 15,
    MR_WORK_SIMPLEST_SCORE = 100, /* All of these, for a formula over two fields. */

    /* Lua's library, whoever calls it. */
    MR_WORK_ALLOCATION = 30,
    MR_WORK_BYTES_PER_UNIT = 8,        /* Of memory allocated. */
    MR_WORK_MATCHED_BYTE = 5,          /* Of a string that a pattern searches. */
    MR_WORK_MATCH_STEPS_PER_UNIT = 32, /* Of the rough bound on a pattern's steps. */

    /* Lookups. */
    MR_WORK_ENTRY = 100, /* Adding an entry, apart from what it holds. */
    MR_WORK_EXPR = 20,
    MR_WORK_NODE = 6,
    MR_WORK_METERED_CALL = 70,
    MR_WORK_SYMBOL = 2,      /* Finding a row's entry by one string. */
    MR_WORK_TUPLE = 25,      /* Finding it by any other keys. */
    MR_WORK_CACHE_MISS = 40, /* For each row, once a lookup has outgrown the cache. */

    /* The compiler. */
    MR_WORK_RUN = 30,        /* Starting a kernel. */
    MR_WORK_EFFECTS = 3,     /* For each row of a kernel that reports effects. */
    MR_WORK_DEPENDENCY = 60, /* Checking one value, or one item of a table. */
    MR_WORK_COMPILATION = 20000,
    MR_WORK_TRACED_INSTRUCTION = 300,
    MR_WORK_GRAPH_NODE = 300,
    MR_WORK_BDD_STEP = 100,
    MR_WORK_TRACED_BYTES_PER_UNIT = 1, /* Of the compiler's own memory. */
};
