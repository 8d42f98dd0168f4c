target_sources(oracle PRIVATE header.c read.c write.c)
