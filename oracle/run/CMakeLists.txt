target_sources(oracle PRIVATE compare.c dynamic.c pieces.c statistics.c summary.c)
