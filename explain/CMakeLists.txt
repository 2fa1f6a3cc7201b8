moonrank_module(explain USES moonrank_formats)
