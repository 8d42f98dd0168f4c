target_sources(oracle PRIVATE files.c message.c programs.c)
