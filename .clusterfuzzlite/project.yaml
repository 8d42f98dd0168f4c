language: c
# Where the Dockerfile puts the checkout. For OSS-Fuzz, give the public repository's address.
main_repo: file:///src/exactq
fuzzing_engines:
  - libfuzzer
# MemorySanitizer would need MPFR, GMP and Jansson built with it.
sanitizers:
  - address
  - undefined
