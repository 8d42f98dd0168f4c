target_sources(oracle PRIVATE files.c)
