target_sources(oracle PRIVATE entry.c known.c region.c traits.c)
