moonrank_module(sched PLAIN_C USES moonrank_engine)
