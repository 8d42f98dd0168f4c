target_sources(oracle PRIVATE compare.c dynamic.c pieces.c saved_params.c statistics.c summary.c)
