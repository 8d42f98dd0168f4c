target_sources(oracle PRIVATE evaluate.c hazards.c judge.c layer.c parameters.c)
