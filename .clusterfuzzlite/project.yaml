language: c
fuzzing_engines:
  - libfuzzer
# MemorySanitizer would need MPFR, GMP and Jansson built with it.
sanitizers:
  - address
  - undefined
