moonrank_module(engine PLAIN_C USES moonrank_util)
