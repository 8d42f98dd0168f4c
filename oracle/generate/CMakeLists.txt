target_sources(oracle PRIVATE
  domain.c float_values.c generate.c integer_values.c numbers.c params.c ranges.c rng.c shape.c
  values.c)
